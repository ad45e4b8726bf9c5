from datetime import UTC, datetime, timedelta, timezone

import pytest
from astropy.time import Time
from hypothesis import given
from hypothesis import strategies as st

from rtapipe import times
from rtapipe.errors import InputError

BURST = 1_502_973_666_470_000
NEW_YEAR = 1_483_228_800_000_000  # 2017, just after a leap second
instants = st.integers(times.parse("1972-01-01"), times.parse("2100-01-01"))


@pytest.mark.parametrize(
    "value",
    [
        "2017-08-17T12:41:06.47",
        "2017-08-17 12:41:06.470000Z",
        "2017-08-17t12:41:06.47z",
        "2017-08-17T12:41:06.470000999",
        "2017-08-17T12:41:06,47 UTC",
        "2017-08-17T07:11:06.47-05:30",
        "20170817T124106.47Z",
        "2017-229T12:41:06.47",
        "2017229T124106.47",
        "2017-W33-4T12:41:06.47",
        " 2017-08-17T12:41:06.47\r\n",
        "2017-08-17 14:41:06.47 UTC+2",
        "2017-08-17 14:41:06.47 +0200",
        "2017/08/17 12:41:06.47",
        "2017.8.17_12:41:06.47",
        "2017-Aug-17 12:41:06.47",
        "17 august 2017, 12:41:06.47 UT",
        "Aug. 17, 2017 12:41:06.47 GMT",
        datetime(2017, 8, 17, 12, 41, 6, 470000),
        datetime(2017, 8, 17, 14, 41, 6, 470000, timezone(timedelta(hours=2))),
    ],
)
def test_spellings_of_one_instant(value):
    assert times.parse(value) == BURST


@pytest.mark.parametrize(
    "text",
    [
        "2017-01-01",
        "20170101",
        "2017-001",
        "2017-01-01T00",
        "2017-1-1 0:00",
        "2016-12-31T24:00:00",
        "2016-12-31T23:59:60",
        "2016-12-31T23:59:60.5Z",
    ],
)
def test_spellings_of_midnight(text):
    assert times.parse(text) == NEW_YEAR


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2017-08-17+02:00", "2017-08-16T22:00"),
        ("2017-08-17-05:00", "2017-08-17T05:00"),
        ("2017-08-17T12:41.5", "2017-08-17T12:41:30"),
    ],
)
def test_spellings_that_the_standard_library_misreads(text, meant):
    assert times.parse(text) == times.parse(meant)


@pytest.mark.parametrize("text", ["01/02/2024", "17.08.2017 12:41", "17/08/17"])
def test_the_order_of_day_and_month_is_never_guessed(text):
    with pytest.raises(InputError, match="write the whole year first"):
        times.parse(text)


@pytest.mark.parametrize(
    "value",
    [
        *("2460100", "15010112", "2017-08-17 12.41", "2017-08-17 1:00 PM", "2017-W53-1"),
        *("2017-08-17 12:41 CET", "2017-08-17T12:41:60", "0001-01-01T00:00+02:00"),
        *("", "now", "17/08/17", "2017-02-30", "2017-366", "2017-08-17T24:01", "2017-08-17T12:61"),
        *("1502973666", "15010112.34", "57982.5", 1502973666, None, b"2017-08-17"),
    ],
)
def test_what_is_no_time_is_refused_by_name(value):
    with pytest.raises(InputError) as caught:
        times.parse(value)
    assert repr(value) in str(caught.value)


@given(instants, instants)
def test_iso_text_is_exact_and_sorts_as_time_does(first, second):
    assert times.parse(times.iso(first)) == times.parse(times.to_datetime(first)) == first
    assert (times.iso(first) < times.iso(second)) == (first < second)


@pytest.mark.parametrize(
    "text", ["1999-01-01T00:00:00", "2015-09-14T09:50:45.391", "2016-12-30T23:59:59", "2024-03-01"]
)
def test_clocks_agree_with_astropy(text):
    instant, time = times.parse(text), Time(text)
    expected = {
        "mjd": time.mjd,
        "unix": time.unix,
        "gps": time.gps,
        "met": (time - Time("2001-01-01")).sec,
        "tt": time.unix - datetime(2004, 1, 1, tzinfo=UTC).timestamp(),
    }
    for clock, reading in expected.items():
        tolerance = 1e-10 if clock == "mjd" else 1e-6
        assert times.to_clock(instant, clock) == pytest.approx(reading, abs=tolerance, rel=0)


@given(instants, st.sampled_from(times.CLOCKS[1:]))
def test_a_clock_reading_comes_back_within_a_microsecond(instant, clock):
    assert abs(times.from_clock(times.to_clock(instant, clock), clock) - instant) <= 1


def test_a_leap_second_is_counted_and_collapses_onto_its_end():
    before = times.utc_to_tai(NEW_YEAR - times.SECOND)
    assert times.utc_to_tai(NEW_YEAR) - before == 2 * times.SECOND
    readings = [times.tai_to_utc(before + half * 500_000) - NEW_YEAR for half in range(6)]
    assert readings == [-1_000_000, -500_000, 0, 0, 0, 500_000]


def test_an_unknown_clock_is_named():
    with pytest.raises(InputError, match="'gsp'"):
        times.to_clock(0, "gsp")
