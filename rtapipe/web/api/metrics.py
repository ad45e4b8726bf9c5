"""For machines that watch the pipeline: a health check, and Prometheus's metrics."""

from collections.abc import Iterator
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry, Gauge, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from rtapipe.client import Pipeline, Status
from rtapipe.errors import RtapipeError
from rtapipe.web.responses import Json
from rtapipe.web.site import Site
from rtapipe.web.views import health, monitoring

router = APIRouter(tags=["Watching"])

_GAUGES = {
    "database_up": ("Whether the database answers.", ()),
    "manager_up": ("Whether the manager's heartbeat is fresh.", ()),
    "feed_up": ("Whether a feed is alive, with no warning.", ("feed",)),
    "analyses": ("Analyses by state, superseded ones included unless they failed.", ("state",)),
    "inbox_rows": ("Rows that the manager has yet to read.", ()),
    "set_aside_rows": ("Rows that could not be used.", ()),
    "undelivered_messages": ("Messages in the outbox.", ()),
    "data_delay_seconds": ("The age of the end of a data type's coverage.", ("data_type",)),
    "stage_seconds": ("The median time in a stage, of late.", ("analysis_type", "stage")),
}


@router.get("/health")
def is_serving(request: Request) -> Json:
    """Needs no login. 200 while every database answers; `managers` says whether all of them run."""
    site: Site = request.app.state.site
    beats = []
    for name in site.settings.pipelines:
        with site.open(name) as pipeline:
            beats.append(pipeline.status().manager)
    return Json({"status": "ok", "managers": all(beat and beat.alive for beat in beats)})


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    """Every pipeline's metrics, in Prometheus's text format."""
    site: Site = request.app.state.site
    registry = CollectorRegistry()
    gauges = {
        name: Gauge(f"rtapipe_{name}", text, ("pipeline", *labels), registry=registry)
        for name, (text, labels) in _GAUGES.items()
    }
    for name in site.settings.pipelines:
        gauges["database_up"].labels(name).set(0)
        with suppress(RtapipeError), site.open(name) as pipeline:
            for gauge, labels, value in _readings(pipeline, site.status(pipeline)):
                gauges[gauge].labels(name, *labels).set(value)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _readings(pipeline: Pipeline, status: Status) -> Iterator[tuple[str, list[str], float]]:
    yield "database_up", [], 1
    yield "manager_up", [], bool(status.manager and status.manager.alive)
    yield "inbox_rows", [], status.inbox
    yield "set_aside_rows", [], status.set_aside_count
    yield "undelivered_messages", [], status.undelivered
    for feed in status.feeds:
        yield "feed_up", [feed.name], feed.alive and not feed.detail.get("warning")
    for state, count in status.analyses.items():
        yield "analyses", [state], count
    for each in health.data_delays(pipeline.db):
        yield "data_delay_seconds", [each["data_type"]], each["delay_s"]
    for each in monitoring.stages(pipeline.db):
        for stage in monitoring.STAGES:
            if (median := each[stage]["median_s"]) is not None:
                yield "stage_seconds", [each["analysis_type"], stage], median
