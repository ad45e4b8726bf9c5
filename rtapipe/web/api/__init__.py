"""The HTTP API. A route's docstring is its entry in the OpenAPI document."""

from rtapipe.web.api import actions, downloads, inputs, metrics, reading

ROUTERS = (reading.router, downloads.router, actions.router, inputs.router, metrics.router)
