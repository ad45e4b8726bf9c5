"""Checks of an element's settings. Each returns the value that it was given."""

from numbers import Integral
from typing import Any

from rtapipe.errors import ConfigurationError, unknown


def choice(setting: str, value: Any, *allowed: str) -> Any:
    if value not in allowed:
        raise ConfigurationError(unknown(setting, str(value), allowed))
    return value


def at_least(setting: str, value: Any, least: float) -> Any:
    if not value >= least:
        raise ConfigurationError(f"{setting} is {value}; it must be at least {least}")
    return value


def count(setting: str, value: Any, least: int = 0) -> int:
    if not isinstance(value, Integral):
        raise ConfigurationError(f"{setting} is {value!r}; it must be a whole number")
    return int(at_least(setting, value, least))
