import pytest
from pytest import approx

from rtapipe.errors import InputError
from rtapipe.science.cherenkov.catalogue import read_catalogue


def read(tmp_path, contents):
    path = tmp_path / "sources.csv"
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return read_catalogue(path)


@pytest.mark.parametrize(
    "contents",
    [
        "name,ra_deg,dec_deg,radius_deg\nA b,83.625,22.0125,0.5\nC,7.5,-0.5,0\n",
        "\ufeffName;RA (deg);Dec (deg);Radius\r\nA b;83,625;22,0125;0,5\r\n;;;\r\nC;7,5;-0,5;\r\n",
        "Our sources\n\nDEJ2000\tRAJ2000\tSource\textension_arcmin\n"
        "+22:00:45\t05:34:30\tA b\t30\n-00:30:00\t00:30:00\tC\t\n\n",
        'type, "Source name", R.A., Decl., radius\n"PWN, young", "A b", 5h34m30s, 22°00\'45.0, .5\n'
        "# a comment\nAGN, C, 00 30 00.0, \N{MINUS SIGN}0 30 00, -\n",
        'name,ra,dec,radius,note\n"A\nb",83.625,22.0125,.5,"two\nlines"\n#,"\nC,7.5,-.5,0,\n',
        "name,ra,dec,radius\n,h,deg,[arcmin]\nA b,5.575,22.0125,30\nC,0.5,-0.5,0\n",
        "name|ra_hours|dec|radius\nA b|5.575|22.0125°|0.5\nC|0.5|-5e-1|0",
    ],
)
def test_a_file_as_people_save_it(tmp_path, contents):
    catalogue = read(tmp_path, contents)
    assert catalogue.names == ["A b", "C"]
    assert catalogue.circles == [approx((83.625, 22.0125, 0.5)), approx((7.5, -0.5, 0))]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("name,l,b\nA,1,2\n", "columns name, ra_deg and dec_deg"),
        ("A,1,2\n", "columns name, ra_deg and dec_deg"),
        ("name,ra,dec\nA,1,2\n".encode("utf-16"), "UTF-8"),
        ("name,ra,dec\nA,1,2\nB,22,183\n", "line 3 has '183' as dec"),
        ("name,ra,dec\nA,,2\n", "line 2 has '' as ra"),
        ("name,ra,dec\nA,25:00:00,2\n", "line 2 has '25:00:00' as ra"),
        ("name,ra,dec\n,1,2\n", "line 2 has no name"),
        ("name,ra,dec\nA,83,6,22,0\n", "line 2 has 5 columns"),
    ],
)
def test_a_file_that_is_wrong_names_its_fault(tmp_path, contents, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, contents)


def test_a_source_is_not_taken_for_a_row_of_totals(tmp_path):
    catalogue = read(tmp_path, "name,ra,dec\nSUMSS J014347-584550,25.9,-58.8\nTotal: 1,,\n")
    assert catalogue.names == ["SUMSS J014347-584550"]


def test_a_position_gets_the_name_of_the_nearest_source_that_reaches_it():
    catalogue = read_catalogue()
    assert catalogue.name_at(83.63, 22.05, 0.1) == "Crab Nebula"
    assert catalogue.name_at(83.63, 22.2, 0.1) is None
    assert catalogue.name_at(258.39, -39.2, 0.1) == "RX J1713.7-3946"
    assert catalogue.name_at(0.05, -30.63, 0.3) == "H 2356-309"
