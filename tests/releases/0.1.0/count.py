def run(job):
    rows = sum(len(each.path.read_text().split()) for each in job.inputs)
    print("rows:", rows)
    if job.parameters.get("fail"):
        raise ValueError("as asked")
    if job.event:
        job.alert(job.event.time, ra_deg=job.ra_deg, dec_deg=job.dec_deg, significance=rows)
    return {"rows": rows + sum(parent.values["rows"] for parent in job.parents)}
