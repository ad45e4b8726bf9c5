"""VOEvent 1.1 and 2.0. Their namespaces differ, so elements are matched by local name."""

import re
from math import degrees

from lxml import etree

from rtapipe import times
from rtapipe.alerts import fields, missions
from rtapipe.alerts.notice import NotAnAlert
from rtapipe.alerts.statement import Statement, coordinate, from_tjd, in_hertz, instant, number
from rtapipe.errors import InputError

_PARSER = etree.XMLParser(
    resolve_entities=False,
    no_network=True,
    remove_comments=True,
    remove_blank_text=True,
    collect_ids=False,
)
_TEXTS = ("Date", "AuthorIVORN", "ISOTime", "C1", "C2", "Error2Radius", "EventIVORN")
# A coordinate system is a time scale, a frame and an origin: UTC-FK5-GEO.
_ATTRIBUTES = {"AstroCoords": "coord_system_id", "Position2D": "unit"}
_ELEMENTS = [f"{{*}}{name}" for name in (*_TEXTS, *_ATTRIBUTES)]
_AHEAD_OF_TAI_S = {"TT": 32.184, "TDB": 32.184, "TAI": 0, "GPS": -19}
_ROLES = ("observation", "test", "prediction", "utility")
_HEARTBEAT_PACKETS = (3, 4, 142, 143)
_DEGREES = {"": 1, "DEG": 1, "DEGREE": 1, "ARCMIN": 1 / 60, "ARCSEC": 1 / 3600, "RAD": degrees(1)}
_ID_IN_IVORN = re.compile(r"^([A-Z]{1,2}\d{6}[a-z]*)-\d+-|^(sb\d+)_|_(\d{6,9})[_-]\d[\d-]*$")


def read(raw: bytes) -> Statement:
    root = _root(raw)
    params, far_unit = _params(root)
    packet_type = number(params.get("packet_type"))
    if packet_type in _HEARTBEAT_PACKETS:
        raise NotAnAlert("this is a heartbeat, not an alert")
    if not (ivorn := root.get("ivorn", "").strip()):
        raise InputError("the VOEvent has no ivorn")
    texts, cited, retracts = _texts(root)

    role = root.get("role", "observation").strip().lower()
    stated = Statement(
        kind=missions.PACKET_TYPES.get(int(packet_type or 0)) or _kind(ivorn, texts, params),
        trigger_id=fields.trigger_id(params) or _id_from_ivorns(ivorn, cited),
        issued_at=instant(texts.get("Date")),
        role=role if role in _ROLES else "utility",
        is_retraction=retracts,
        far_hz=in_hertz(number(params.get("far")), far_unit),
        containment=number(params.get("containment_probability")),
    )
    fields.fill(stated, params)
    stated.details["ivorn"] = ivorn
    if retracts:
        stated.details["retracts"] = cited
    if stated.kind.instrument == "LVK":  # GCN rewrites Pkt_Ser_Num, but not the IVORN's number
        stated.sequence = number(ivorn.rpartition("-")[0].rpartition("-")[2])
    stated.event_time = _event_time(texts, params, stated.issued_at)
    if "C1" in texts and params.get("coords_string", "source_object") == "source_object":
        _fill_position(stated, texts)
    return stated


def _root(raw: bytes) -> etree._Element:
    try:
        root = etree.fromstring(raw, _PARSER)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise InputError("the XML is nested deeper than the limit of 256 levels") from None
        raise InputError(f"the XML is truncated or malformed: {error.msg}") from None
    if root.getroottree().docinfo.internalDTD is not None:
        raise InputError("the XML has a DOCTYPE, which could define entities; notices have none")
    name = str(root.tag).rpartition("}")[2]
    if name == "Transport":
        raise NotAnAlert(f"this is a transport message ({root.get('role')!s:.20}), not an alert")
    if name != "VOEvent":
        raise InputError(f"the XML is not a VOEvent: its root is <{name:.40}>")
    return root


def _params(root: etree._Element) -> tuple[dict[str, str], str]:
    """Params by lower-case name, from any Group, and the unit of FAR. The first of a name wins."""
    params: dict[str, str] = {}
    far_unit = ""
    for param in root.iter("{*}Param"):
        name = param.get("name", "").lower()
        if name not in params:
            params[name] = param.get("value") or param.findtext("{*}Value") or ""
            if name == "far":
                far_unit = param.get("unit", "")
    return params, far_unit


def _texts(root: etree._Element) -> tuple[dict[str, str], list[str], bool]:
    """What the first element of each name says, the IVORNs cited, and whether one is retracted."""
    texts: dict[str, str] = {}
    cited, retracts = [], False
    for element in root.iter(_ELEMENTS):
        name = str(element.tag).rpartition("}")[2]
        if name == "EventIVORN":
            cited.append((element.text or "").strip())
            retracts |= element.get("cite", "").lower() == "retraction"
        elif name in _ATTRIBUTES:
            texts.setdefault(name, element.get(_ATTRIBUTES[name], "").upper())
        else:
            texts.setdefault(name, (element.text or "").strip())
    return texts, cited, retracts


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
    notice_type = fields.first(params, ("alerttype", "alert_type", "notice_type"))
    return missions.kind_named(sender, notice_type or from_ivorn)


def _known_sender(
    names: list[str], words: list[str], texts: dict[str, str], params: dict[str, str]
) -> str | None:
    author = re.findall(r"[A-Za-z]+", texts.get("AuthorIVORN", ""))[1:3]
    instruments = (params.get("instrument", ""), *words[:1], "")
    spellings = [name + instrument for instrument in instruments if instrument for name in names]
    return next(filter(None, map(missions.known_name, [*spellings, "".join(author), *names])), None)


def _id_from_ivorns(ivorn: str, cited: list[str]) -> str:
    """With no id among the Params, a notice belongs to the earliest that it cites in its stream."""
    stream = ivorn.partition("#")[0] + "#"
    relatives = [other for other in cited if other.startswith(stream)] or [ivorn]
    local = min(relatives, key=lambda other: (len(other), other)).rpartition("#")[2]
    found = _ID_IN_IVORN.search(local)
    return found[found.lastindex or 0] if found else local


def _event_time(texts: dict[str, str], params: dict[str, str], issued_at: int | None) -> int | None:
    if (stated := instant(texts.get("ISOTime"))) is not None:
        ahead = _AHEAD_OF_TAI_S.get(texts.get("AstroCoords", "").partition("-")[0])
        return stated if ahead is None else times.tai_to_utc(stated - times.micros(ahead))
    day = next((name for name in params if name.endswith("_tjd")), "")
    if not day and texts.get("ISOTime"):
        raise InputError(f"the event time {texts['ISOTime']!r:.40} is not an ISO time")
    second = params.get(day.removesuffix("tjd") + "sod")
    return from_tjd(number(params.get(day)), number(second), issued_at)


def _fill_position(stated: Statement, texts: dict[str, str]) -> None:
    if "GAL" in (system := texts.get("AstroCoords", "")) or "FK4" in system or "ECL" in system:
        raise InputError(f"the position is in {system:.40}; only ICRS and FK5 are read")
    unit = texts.get("Position2D", "").partition(" ")[0]
    if (scale := _DEGREES.get(unit.removesuffix("S"))) is None:
        raise InputError(f"the position is in the unknown unit {unit.lower()!r:.40}")
    stated.ra_deg, stated.dec_deg, stated.error_deg = [
        (value := coordinate(name, texts.get(name))) and value * scale
        for name in ("C1", "C2", "Error2Radius")
    ]
