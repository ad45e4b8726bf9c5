"""What people and programs do to a pipeline. The commands, the feeds and the dashboard call this.

>>> from rtapipe.client import Pipeline
>>> with Pipeline.open("rtapipe.toml") as pipeline:  # doctest: +SKIP
...     pipeline.add_alert("Fermi-GBM", "524666471", "2017-08-17T12:41:06.47")
"""

from rtapipe.client.analyses import Analysis
from rtapipe.client.details import Attempt, Details
from rtapipe.client.explanation import Explanation, Reason
from rtapipe.client.findings import Finding
from rtapipe.client.pipeline import Pipeline
from rtapipe.client.status import Status

__all__ = [
    "Analysis",
    "Attempt",
    "Details",
    "Explanation",
    "Finding",
    "Pipeline",
    "Reason",
    "Status",
]
