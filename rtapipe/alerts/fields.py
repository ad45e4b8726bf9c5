"""The named values that VOEvent Params and GCN's text lines share, by lower-case name."""

from collections.abc import Mapping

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
_SIGNIFICANCES = (
    *("significance", "burst_signif", "data_signif", "rate_signif", "image_signif", "trig_signif"),
    *("trigger_signif", "det_signif", "grb_signif", "grb.signif", "inten_sigma", "snr"),
)
_PROBABILITIES = {
    label.lower(): (group, label)
    for group, labels in (
        ("classification", ("BNS", "NSBH", "BBH", "MassGap", "Terrestrial")),
        ("properties", ("HasNS", "HasRemnant", "HasMassGap")),
    )
    for label in labels
}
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
    *(*_PROBABILITIES, *_NUMBERS, *_TEXTS, "significant"),
    *("run_id", "run_num", "event_num", "most_likely_index", "most_likely_prob"),
)
"""All that this module reads."""


def first(fields: Fields, names: tuple[str, ...]) -> str | None:
    for name in names:
        if name in fields and (value := fields[name].strip()):
            return value
    return None


def trigger_id(fields: Fields) -> str | None:
    run = first(fields, ("run_id", "run_num"))
    if run and (event := first(fields, ("event_id", "event_num"))):  # as IceCube's JSON writes it
        return f"{run.lstrip('0')}_{event.lstrip('0')}"
    if found := first(fields, _IDS):
        return found
    # In GCN's own notices `Trigger_ID` is a word of flags.
    values = (fields[name].strip() for name in _GENERAL_IDS if name in fields)
    return next((value for value in values if value and not value.startswith("0x")), None)


def fill(stated: Statement, fields: Fields) -> None:
    """Add the flags, sequence number, map and details."""
    details = stated.details
    for name, text in fields.items():
        if name in _TESTS:
            stated.is_test |= _is_true(text)
        elif name in _RETRACTIONS:
            stated.is_retraction |= _is_true(text)
        elif name in _TEXTS:
            details[_TEXTS[name]] = text
        elif name in _NUMBERS:
            details[_NUMBERS[name]] = number(text)
        elif name in _PROBABILITIES:
            group, label = _PROBABILITIES[name]
            details.setdefault(group, {})[label] = number(text)
        elif name == "significant":
            details[name] = _is_true(text)
    stated.sequence = number(first(fields, _SEQUENCES))
    stated.skymap_uri = first(fields, _MAPS)
    if significance := number(first(fields, _SIGNIFICANCES)):
        details["significance"] = significance
    if (index := number(fields.get("most_likely_index"))) is not None:
        label = _GBM_CLASSES.get(int(index), f"Class {index:g}")
        details["classification"] = {label: (number(fields.get("most_likely_prob")) or 0) / 100}


def _is_true(text: str) -> bool:
    return text.strip().lower() in ("true", "1", "yes")
