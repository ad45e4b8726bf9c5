"""What people and programs do to a pipeline. The commands, the feeds and the dashboard call this.

>>> from rtapipe.client import Pipeline
>>> with Pipeline.open("rtapipe.toml") as pipeline:  # doctest: +SKIP
...     pipeline.add_alert("Fermi-GBM", "524666471", "2017-08-17T12:41:06.47")
"""

import importlib
from typing import TYPE_CHECKING

_MODULES = {
    "Analysis": "analyses",
    "Attempt": "details",
    "Details": "details",
    "Explanation": "explanation",
    "Finding": "findings",
    "Pipeline": "pipeline",
    "Reason": "explanation",
    "Status": "status",
}

if TYPE_CHECKING:
    from rtapipe.client.analyses import Analysis as Analysis
    from rtapipe.client.details import Attempt as Attempt
    from rtapipe.client.details import Details as Details
    from rtapipe.client.explanation import Explanation as Explanation
    from rtapipe.client.explanation import Reason as Reason
    from rtapipe.client.findings import Finding as Finding
    from rtapipe.client.pipeline import Pipeline as Pipeline
    from rtapipe.client.status import Status as Status
else:

    def __getattr__(name):
        """Imported on demand, so that a quick command loads only the module that it needs."""
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
