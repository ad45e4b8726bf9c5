import gc
import gzip
import os

import numpy as np
import psutil
import pytest
from astropy.io import fits as astropy_fits
from astropy.time import Time
from astropy.utils import iers

from rtapipe import times
from rtapipe.errors import InputError
from rtapipe.science import files, fits, span_of

TTE = "grb/glg_tte_n5_bn170817529_v00.fit"


@pytest.mark.parametrize(
    "name",
    [
        TTE,
        "grb/glg_cspec_n6_bn110721200_v00.pha",
        "iact/hess_dl3_dr1_obs_id_023523.fits.gz",
        "iact/irf_file.fits",
    ],
)
def test_every_column_is_what_astropy_reads(data, name):
    with astropy_fits.open(data / name) as units:
        for table, unit in zip(fits.read(data / name).tables, units[1:], strict=True):
            assert table.name == unit.name
            assert list(table.columns) == unit.columns.names
            for column in table.columns:
                assert table[column].dtype.isnative
                np.testing.assert_array_equal(table[column], unit.data[column])


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        ({"MJDREFI": 51910, "MJDREFF": "7.428703703703703D-4", "TIMESYS": "TT"}, "tt"),
        ({"MJDREF": 51544.5, "TIMESYS": "tt"}, "tt"),
        ({"MJDREFI": 52706, "MJDREFF": 0, "TIMESYS": "UTC"}, "utc"),
        ({"MJDREFI": 52706, "TIMESYS": "TAI"}, "tai"),
    ],
)
def test_clocks_agree_with_astropy_across_leap_seconds(header, scale):
    fraction = float(str(header.get("MJDREFF", 0)).replace("D", "E"))
    readings = np.linspace(0.25, 6e8, 40)
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        zero = Time(
            header.get("MJDREFI", header.get("MJDREF")), fraction, format="mjd", scale=scale
        )
        moments = (zero.tai + (Time(readings, format="gps") - Time(0, format="gps"))).utc.datetime
    clock = fits.Clock.of(header)
    assert np.abs(clock.instants(readings) - [*map(times.parse, moments)]).max() <= 1
    assert clock.reading(clock.instant(5e8)) == pytest.approx(5e8, abs=1e-6)


def test_a_leap_second_keeps_photons_in_order():
    midnight = times.parse("2017-01-01")
    readings = times.to_clock(midnight, "met") + np.array([-1.5, -0.75, -0.25, 0.5])
    instants = fits.Clock.named("met").instants(readings)
    assert (instants - midnight).tolist() == [-500_000, 0, 0, 500_000]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({}, "MJDREF"),
        ({"MJDREF": 5e4, "TIMESYS": "TDB"}, "TDB"),
        ({"MJDREF": 5e4, "TIMEUNIT": "yr"}, "yr"),
    ],
)
def test_an_unknown_clock_is_refused(header, cause):
    with pytest.raises(InputError, match=cause):
        fits.Clock.of(header)


@pytest.mark.parametrize(
    ("name", "start", "length_s"),
    [
        (TTE, "2017-08-17T12:38:49.512566", 262.148044),
        ("iact/gps_baseline_110380.fits", "2021-01-21T11:58:50.816", 1800),
        ("iact/hess_dl3_dr1_obs_id_023523.fits.gz", "2004-12-04T22:07:06", 1687),
        ("gw/H-H1_LOSC_4_V2-1126259446-32.hdf5", "2015-09-14T09:50:29", 32),
        ("grb/3C454.3_2010flare_86400s.ap", "2010-10-28", 65 * 86_400),
    ],
)
def test_spans_of_real_files_plain_and_gzipped(data, tmp_path, name, start, length_s):
    span = times.parse(start), times.parse(start) + times.micros(length_s)
    assert span_of(data / name) == span
    if not name.endswith(".gz"):
        (tmp_path / "any").write_bytes(gzip.compress((data / name).read_bytes(), 1))
        assert span_of(tmp_path / "any") == span


@pytest.mark.parametrize(
    "name", [TTE, "iact/hess_dl3_dr1_obs_id_023523.fits.gz", "gw/L-L1_LOSC_4_V2-1126259446-32.hdf5"]
)
def test_a_file_cut_anywhere_is_called_truncated(data, tmp_path, name):
    whole = (data / name).read_bytes()
    for size in (100, 2880, 5760, 14_400, len(whole) // 2, len(whole) - 3000):
        (tmp_path / "cut").write_bytes(whole[:size])
        with pytest.raises(InputError, match="truncated"):
            span_of(tmp_path / "cut")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.fits", "No such file"),
        ("grb", "not a file"),
        ("iact/irf_file.fits", "no EVENTS table"),
        ("alerts/skymaps/tiny_ring_nside8.fits.gz", "no EVENTS table"),
        ("gw/GW150914_4_template.hdf5", "not a strain file"),
        ("alerts/voevent/icecube_bronze.xml", "not FITS, HDF5 or a table"),
        ("alerts/lvk/ms181101ab_retraction.avro", "not FITS, HDF5 or a table"),
        ("grb/expected.json", "not FITS, HDF5 or a table"),
    ],
)
def test_other_files_name_the_cause(data, name, cause):
    with pytest.raises(InputError, match=cause):
        span_of(data / name)


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not a file"):
        span_of(tmp_path / "pipe")


def test_unpacking_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    (tmp_path / "big").write_bytes(gzip.compress(bytes(2000)))
    with pytest.raises(InputError, match="unpacks to over"):
        span_of(tmp_path / "big")


def test_a_file_is_closed_as_soon_as_it_is_unused(data):
    process, path = psutil.Process(), data / "iact/gps_baseline_110380.fits"
    gc.disable()
    try:
        before = process.num_fds()
        times_read = [fits.read(path).table("EVENTS").times()[0] for _ in range(20)]
        assert len(set(times_read)) == 1 and process.num_fds() <= before
    finally:
        gc.enable()


def test_the_rows_near_a_span_in_a_table_out_of_order(data, monkeypatch):
    monkeypatch.setattr(fits, "_ROWS_AT_ONCE", 1000)
    table = fits.read(data / "iact/gps_baseline_110380.fits").table("EVENTS")
    every = table.times()
    start, stop = int(every.min()) + 100_000_000, int(every.min()) + 110_000_000
    near = table.times("TIME", table.rows_near((start, stop)))
    assert list(near) == list(every[(every >= start - 1_000_000) & (every < stop + 1_000_000)])


def test_written_images_are_valid_for_astropy(tmp_path):
    from astropy.io.fits import open as read

    images = {"FIRST": np.arange(6.0).reshape(2, 3)[:, ::-1], "SECOND": np.full((720, 1), np.nan)}
    header = {"CTYPE1": "RA---ARC", "CRVAL1": np.float64(-1.2345678901234567e-05), "CRPIX1": 2.0}
    fits.write_images(tmp_path / "map.fits", images, header)
    with read(tmp_path / "map.fits") as units:
        units.verify("exception")
        for name, image in images.items():
            np.testing.assert_array_equal(units[name].data, image)
            assert {key: units[name].header[key] for key in header} == header
