"""Counts the rows of text files, and raises an alert when there are many."""

from pydantic import BaseModel, Field


class Parameters(BaseModel):
    threshold: int = Field(3, ge=1, description="Rows that make a detection.")


def run(job):
    parameters = Parameters.model_validate(job.parameters)
    rows = [row for each in job.inputs for row in each.path.read_text().splitlines()]
    if len(rows) >= parameters.threshold:
        job.alert(event_time=job.tstop, ra_deg=job.ra_deg, dec_deg=job.dec_deg)
    job.later(lambda: (job.directory / "rows.txt").write_text("\n".join(rows)))
    return {"rows": len(rows)}
