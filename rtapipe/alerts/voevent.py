"""VOEvent 1.1 and 2.0."""

import re
from math import degrees

from pugixml import pugi

from rtapipe import times
from rtapipe.alerts import fields, markup, missions
from rtapipe.alerts.notice import NotAnAlert
from rtapipe.alerts.statement import Statement, coordinate, from_tjd, in_hertz, instant, number
from rtapipe.errors import InputError

_TYPES = ("alerttype", "alert_type", "notice_type")
_OWN = ("packet_type", "far", "containment_probability", "coords_string", "mission", "instrument")
PARAM_NAMES = (*_OWN, *_TYPES, *fields.NAMES)
_PARAMS = markup.params(markup.among(PARAM_NAMES))
_DAYS = markup.params("contains({0}, '_tjd') or contains({0}, '_sod')")
_UNITS = markup.params("string-length(@name) = 3", "@unit")
_ELEMENTS = "Date AuthorIVORN AstroCoords ISOTime Position2D C1 C2 Error2Radius"
_TEXTS = markup.Pairs(
    f"[contains('{_ELEMENTS}', local-name())]",
    "local-name()",
    "normalize-space(concat(@coord_system_id, @unit[../*], text()))",
)
_CITATIONS = markup.Pairs("[local-name() = 'EventIVORN']", "normalize-space()", "@cite")
_ROOT = pugi.XPathQuery(
    "concat(local-name(/*), '\t', normalize-space(/*/@role), '\t', normalize-space(/*/@ivorn))"
)

_AHEAD_OF_TAI_S = {"TT": 32.184, "TDB": 32.184, "TAI": 0, "GPS": -19}
_ROLES = ("observation", "test", "prediction", "utility")
_HEARTBEAT_PACKETS = (3, 4, 142, 143)
_DEGREES = {"": 1, "DEG": 1, "DEGREE": 1, "ARCMIN": 1 / 60, "ARCSEC": 1 / 3600, "RAD": degrees(1)}
_ID_IN_IVORN = re.compile(r"^([A-Z]{1,2}\d{6}[a-z]*)-\d+-|^(sb\d+)_|_(\d{6,9})[_-]\d[\d-]*$")


def read(raw: bytes) -> Statement:
    try:
        return _read(markup.load(raw))
    except UnicodeDecodeError:
        raise InputError("the XML is not UTF-8, and declares no ISO-8859-1") from None


def _read(document: pugi.XMLDocument) -> Statement:
    root, role, ivorn = _ROOT.evaluate_string(document).split("\t")
    if root == "Transport":
        raise NotAnAlert(f"this is a transport message ({role:.20}), not an alert")
    if root != "VOEvent":
        raise InputError(f"the XML is not a VOEvent: its root is <{root:.40}>")
    params = _PARAMS(document)
    packet_type = number(params.get("packet_type")) or 0
    if packet_type in _HEARTBEAT_PACKETS:
        raise NotAnAlert("this is a heartbeat, not an alert")
    if not ivorn:
        raise InputError("the VOEvent has no ivorn")

    texts, citations = _TEXTS(document), _CITATIONS(document)
    role, stated_id = role.lower() or "observation", fields.trigger_id(params)
    stated = Statement(
        "voevent",
        missions.PACKET_TYPES.get(int(packet_type)) or _kind(ivorn, texts, params),
        stated_id or _id_from_ivorns(ivorn, citations),
        issued_at=instant(texts.get("Date")),
        role=role if role in _ROLES else "utility",
    )
    fields.fill(stated, params)
    stated.details["ivorn"] = ivorn
    if "far" in params:
        stated.far_hz = in_hertz(number(params["far"]), _UNITS(document).get("far", ""))
    if citations:
        _fill_citations(stated, ivorn, citations, has_id=bool(stated_id))
    if stated.kind.instrument == "LVK":  # GCN rewrites Pkt_Ser_Num, but not the IVORN's number
        stated.sequence = number(ivorn.rpartition("-")[0].rpartition("-")[2])
    # A coordinate system is a time scale, a frame and an origin: UTC-FK5-GEO.
    system = texts.get("AstroCoords", "").upper()
    stated.event_time = _stated_time(texts, system) or _from_day(document, texts, stated.issued_at)
    if "C1" in texts and params.get("coords_string", "source_object") == "source_object":
        _fill_position(stated, texts, system)
        stated.containment = number(params.get("containment_probability"))
    return stated


def _kind(ivorn: str, texts: dict[str, str], params: dict[str, str]) -> missions.Kind:
    """Sender and type, from an IVORN such as ivo://nasa.gsfc.gcn/SWIFT#BAT_Lightcurve_1234-5."""
    stream, _, local = ivorn.removeprefix("ivo://").partition("#")
    authority, _, path = stream.strip("/").partition("/")
    words = re.findall(r"[A-Za-z]{2,}", re.sub(r"^sb\d+", "", local))
    instrument = params.get("instrument", "")
    if "graceid" in params:
        sender = "LVK"
    elif params.get("mission"):
        sender, words = missions.instrument_name(params["mission"], instrument), []
    elif known := _known_sender([*authority.split("."), path], words, texts, params):
        sender = known
    elif authority == "nasa.gsfc.gcn":
        sender = missions.instrument_name(path, instrument)
    else:  # a path in lower case, such as /alerts, is no name by itself
        mission = stream.strip("/") if path == path.lower() else path
        sender, words = missions.instrument_name(mission, instrument), []
    named = missions.squashed(sender)
    from_ivorn = " ".join(word for word in words if word.lower() not in named)
    return missions.kind_named(sender, fields.first(params, _TYPES) or from_ivorn)


def _known_sender(
    names: list[str], words: list[str], texts: dict[str, str], params: dict[str, str]
) -> str | None:
    author = re.findall(r"[A-Za-z]+", texts.get("AuthorIVORN", ""))[1:3]
    instruments = (params.get("instrument", ""), *words[:1], "")
    spellings = [name + instrument for instrument in instruments if instrument for name in names]
    return next(filter(None, map(missions.known_name, [*spellings, "".join(author), *names])), None)


def _id_from_ivorns(ivorn: str, citations: dict[str, str]) -> str:
    """With no id among the Params, a notice belongs to the earliest that it cites in its stream."""
    stream = ivorn.partition("#")[0] + "#"
    relatives = [other for other in citations if other.startswith(stream)] or [ivorn]
    local = min(relatives, key=lambda other: (len(other), other)).rpartition("#")[2]
    found = _ID_IN_IVORN.search(local)
    return found[found.lastindex or 0] if found else local


def _fill_citations(stated: Statement, ivorn: str, citations: dict[str, str], has_id: bool) -> None:
    """Nobody can supersede or retract a notice of another authority."""
    stream = ivorn.partition("#")[0]
    authority = "/".join(stream.split("/")[:3])
    for other, cite in reversed(citations.items()):
        cite = cite.strip().lower()
        stated.is_retraction |= cite == "retraction"
        if cite in ("retraction", "supersedes"):
            if other.startswith((f"{authority}/", f"{authority}#")):
                stated.continues += [other]
        elif not has_id and other.startswith(f"{stream}#"):
            stated.continues += [other]


def _stated_time(texts: dict[str, str], system: str) -> int | None:
    stated, ahead = instant(texts.get("ISOTime")), _AHEAD_OF_TAI_S.get(system.partition("-")[0])
    if stated is None or ahead is None:
        return stated
    return times.tai_to_utc(stated - times.micros(ahead))


def _from_day(document: pugi.XMLDocument, texts: dict[str, str], issued: int | None) -> int | None:
    params = _DAYS(document)
    day = next((name for name in reversed(params) if name.endswith("_tjd")), "")
    if not day and texts.get("ISOTime"):
        raise InputError(f"the event time {texts['ISOTime']!r:.40} is not an ISO time")
    second = params.get(day.removesuffix("tjd") + "sod")
    return from_tjd(number(params.get(day)), number(second), issued)


def _fill_position(stated: Statement, texts: dict[str, str], system: str) -> None:
    if "GAL" in system or "FK4" in system or "ECL" in system:
        raise InputError(f"the position is in {system:.40}; only ICRS and FK5 are read")
    unit = texts.get("Position2D", "").partition(" ")[0]
    if (scale := _DEGREES.get(unit.upper().removesuffix("S"))) is None:
        raise InputError(f"the position is in the unknown unit {unit!r:.40}")
    stated.ra_deg, stated.dec_deg, stated.error_deg = [
        (value := coordinate(name, texts.get(name))) and value * scale
        for name in ("C1", "C2", "Error2Radius")
    ]
