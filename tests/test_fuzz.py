"""Times and settings: whatever comes in gives a result or a clear error."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rtapipe import times
from rtapipe.errors import ConfigurationError, InputError
from rtapipe.settings import Settings
from tests.support import capped

TIMES = ["2017-08-17T12:41:06.47+02:00", "2017229T1241", "9999-W52-5 24:00", "Aug 17, 2017 9:41 UT"]
SETTINGS = """database = "sqlite:///~/rtapipe.db"
jobs = 'jobs'
[pipelines.deep]
database = "mariadb://rta@db/deep"
password_env = "DEEP_PASSWORD"
[queues.fast]
mode = "slurm"
slots = 4
slurm_options = ["--qos=high"]
[[messages.chat]]
url_env = "NO_SUCH_TOKEN"
"""
PIECES = [*"0123456789-:+.,/ TZW\"'[]{}=#~\\\n", "\\u0000", "inf", "9" * 5000, "[" * 5000]


@st.composite
def mutations(draw, samples):
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(PIECES) | st.text(max_size=2))
        text = text[:start] + piece + text[start + draw(st.integers(0, 3)) :]
    return text


@settings(max_examples=500)
@given(mutations(TIMES) | st.text())
def test_a_time_is_refused_or_can_be_written_again(text):
    with capped(seconds=2), suppress(InputError):
        instant = times.parse(text)
        assert times.to_datetime(instant) == datetime.fromisoformat(times.iso(instant))


@given(
    st.datetimes(datetime(1901, 1, 1), datetime(2099, 1, 1)),
    st.integers(-14 * 60, 14 * 60),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%Y%j", "%G-W%V-%u", "%d %B %Y"]),
    st.sampled_from(["T%H:%M:%S.%f%z", " %H%M%S,%f %z"]),
)
def test_a_time_is_read_as_the_standard_library_wrote_it(moment, east_min, date, time):
    moment = moment.replace(tzinfo=timezone(timedelta(minutes=east_min)))
    assert times.to_datetime(times.parse(moment.strftime(date + time))) == moment.astimezone(UTC)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "rtapipe.toml"


@settings(max_examples=300)
@given(mutations([SETTINGS]).map(str.encode) | st.binary())
def test_settings_are_refused_or_name_usable_paths(path, content):
    path.write_bytes(content)
    with capped(seconds=2), suppress(ConfigurationError):
        for pipeline in Settings(path).pipelines.values():
            assert pipeline.jobs.is_absolute() and "\0" not in str(pipeline.jobs)
