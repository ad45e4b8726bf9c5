"""The named values that VOEvent Params and GCN's text lines share, by lower-case name."""

from collections.abc import Mapping
from typing import Any

from rtapipe.alerts.statement import Statement, number

Fields = Mapping[str, str]

_IDS = ("graceid", "trigid", "trigger_num", "burst_id", "trans_num", "amon_id")
_GENERAL_IDS = (
    "trigger_id",
    "triggerid",
    "event_id",
    "eventid",
    "event_id_num",
    "src_id_num",
    "id",
)
_SEQUENCES = ("sequence_num", "record_num", "record_number", "rev", "revision")
_MAPS = (
    *("skymap_fits", "healpix_url", "skymap_fits_url", "skymap_url"),
    *("skymap_url_fits_basic", "skymap_fits_basic", "skymap_basic_url"),
)
_TESTS = frozenset(("test", "test_submission", "test_notice", "internaltest", "hardwareinj"))
_RETRACTIONS = frozenset(("retraction", "def_not_a_grb"))
_TRUE = ("true", "1", "yes")
_SIGNIFICANCES = (
    *("significance", "burst_signif", "data_signif", "rate_signif", "image_signif", "trig_signif"),
    *("trigger_signif", "det_signif", "grb_signif", "grb.signif", "inten_sigma", "snr"),
)
_CLASSES = {"BNS": "bns", "NSBH": "nsbh", "BBH": "bbh", "MassGap": "massgap"}
_CLASSES |= {"Terrestrial": "terrestrial"}
_PROPERTIES = {"HasNS": "hasns", "HasRemnant": "hasremnant", "HasMassGap": "hasmassgap"}
_GBM_CLASSES = {
    0: "Error",
    1: "Unreliable location",
    2: "Local particles",
    3: "Below horizon",
    4: "GRB",
    5: "Generic SGR",
    6: "Generic transient",
    7: "Distant particles",
    8: "Solar flare",
    19: "TGF",
}
_NUMBERS = {"signalness": "p_astro", "energy": "energy", "reliability": "reliability"}
_TEXTS = {"group": "group", "pipeline": "pipeline", "search": "search", "event_name": "event_name"}
_TEXTS |= {"eventpage": "url", "eventpage_url": "url"}

NAMES = (
    *(*_IDS, *_GENERAL_IDS, *_SEQUENCES, *_MAPS, *_TESTS, *_RETRACTIONS, *_SIGNIFICANCES),
    *(*_CLASSES.values(), *_PROPERTIES.values(), *_NUMBERS, *_TEXTS, "significant"),
    *("run_id", "run_num", "event_num", "most_likely_index", "most_likely_prob"),
)
"""All that this module reads."""


def first(fields: Fields, names: tuple[str, ...]) -> str | None:
    for name in names:
        if name in fields and (value := fields[name].strip()):
            return value
    return None


def trigger_id(fields: Fields) -> str | None:
    run, event = first(fields, ("run_id", "run_num")), first(fields, ("event_id", "event_num"))
    if run and event:  # as IceCube's JSON writes it
        return f"{run.lstrip('0')}_{event.lstrip('0')}"
    if found := first(fields, _IDS):
        return found
    # In GCN's own notices `Trigger_ID` is a word of flags.
    values = (fields[name].strip() for name in _GENERAL_IDS if name in fields)
    return next((value for value in values if value and not value.startswith("0x")), None)


def fill(stated: Statement, fields: Fields) -> None:
    """Add the flags, sequence number, map and details."""
    for name in _TESTS.intersection(fields):
        stated.is_test |= fields[name].strip().lower() in _TRUE
    for name in _RETRACTIONS.intersection(fields):
        stated.is_retraction |= fields[name].strip().lower() in _TRUE
    stated.sequence = number(first(fields, _SEQUENCES))
    stated.skymap_uri = first(fields, _MAPS)
    stated.details = _details(fields)


def _details(fields: Fields) -> dict[str, Any]:
    details: dict[str, Any] = {key: fields[name] for name, key in _TEXTS.items() if name in fields}
    if significance := number(first(fields, _SIGNIFICANCES)):
        details["significance"] = significance
    for name, key in _NUMBERS.items():
        if name in fields:
            details[key] = number(fields[name])
    if "significant" in fields:
        details["significant"] = fields["significant"].lower() in _TRUE
    for key, names in (("classification", _CLASSES), ("properties", _PROPERTIES)):
        if found := {
            label: number(fields[name]) for label, name in names.items() if name in fields
        }:
            details[key] = found
    if (index := number(fields.get("most_likely_index"))) is not None:
        label = _GBM_CLASSES.get(int(index), f"Class {index:g}")
        details["classification"] = {label: (number(fields.get("most_likely_prob")) or 0) / 100}
    return details
