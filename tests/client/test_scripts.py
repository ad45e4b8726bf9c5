import pytest

from rtapipe.errors import InputError
from rtapipe.model import open_pipeline

SOUND = "INSERT INTO data_type (name) VALUES ('n5');\n"
TYPE = "INSERT INTO analysis_type (name, science_tool, starts_on{}) VALUES ('x', {});"
NOTE = "INSERT INTO data_notification (data_type, tstart, tstop) VALUES ('n5', {});"
SCRIPT = """-- a comment; with a semicolon, and it's not closed
BEGIN;
INSERT INTO science_tool (name, command, template) VALUES ('t', 'true', 'a; 50% :b
-- Ω''s');
/* another;
one */ SELECT template FROM science_tool WHERE name = 'T';;
COMMIT;
select count(*) AS n from data_type"""

BAD = [
    (TYPE.format("", "'rate_serch', 'alert'"), "line 2: unknown science tool 'rate_serch'; the"),
    (TYPE.format("", "'onoff', 'alerts'"), "must be one of 'data', 'alert', 'analyses'"),
    (TYPE.format(", parameters", "'onoff', 'data', '{'"), "parameters is not valid JSON"),
    (TYPE.format(", windw_s", "'onoff', 'data', 5"), "column 'windw_s'; the closest is 'window_s'"),
    ("\n\nINSERT INTO data_types (name) VALUES ('a')", "line 4: .*the closest is 'data_type'"),
    (NOTE.format("'2024-03-02', '2024-03-01'"), "tstop 2024-03-01 is not after tstart"),
    (NOTE.format("'01/03/2024', '2024-03-02'"), "'01/03/2024' is not an ISO time"),
    (NOTE.format("'2024-03-01', '2024-03-02'") + "DELETE FROM data_type", "other rows depend"),
    ("INSERT INTO data_type (name) VALUES ('cut", "line 2"),
    ("ROLLBACK;" + SOUND, "line 2: a script is one transaction; remove this ROLLBACK"),
    ("COMMIT AND CHAIN; nonsense", "remove this COMMIT"),
    ("BEGIN\nDELETE FROM data_type;", "remove this BEGIN"),
    ("/* never closed\n" + SOUND, "line 2: this comment has no end"),
    ("\0", "null character"),
    ("INSERT INTO data_type (name) VALUES (\u2018a\u2019)", "a left single quotation mark"),
    (NOTE.format("2024-03-01, 2024-03-02"), "'2020' is not an ISO time"),
    ("CREATE TABLE mine (a INT); nonsense", "line 2"),
    ("INSERT INTO instrument (name) VALUES ('lvk')", "instrument has such a row already"),
]


def test_a_script_reads_the_same_however_it_was_saved(pipeline):
    for saved in (SCRIPT, SCRIPT.replace("\n", "\r\n"), "\ufeff" + SCRIPT.replace("\n", "\r")):
        first, second = pipeline.sql(saved)
        assert (first.columns, first.rows) == (["template"], [("a; 50% :b\n-- Ω's",)])
        assert (second.columns, second.rows) == (["n"], [(0,)])
        assert pipeline.sql("DELETE FROM science_tool WHERE name = 't'") == []


def test_a_fault_is_named_and_nothing_stays(pipeline):
    unread = pipeline.status().inbox
    for statement, message in BAD:
        with pytest.raises(InputError, match=message):
            pipeline.sql(SOUND + statement)
        assert pipeline.db.all("SELECT * FROM data_type") == [], statement
    assert pipeline.status().inbox == unread


def test_a_table_of_ones_own(pipeline):
    pipeline.sql("-- alone, as a server commits at once\nCREATE TABLE mine (a INT);")
    assert pipeline.sql("INSERT INTO mine VALUES (1); SELECT a FROM mine")[0].rows == [(1,)]


def test_a_query_that_fails_on_a_later_row(sqlite_pipeline):
    with pytest.raises(InputError, match="line 1: malformed JSON"):
        sqlite_pipeline.sql("SELECT json(column1) FROM (VALUES ('1'), ('2'), ('{'))")


def test_texts_and_comments_mean_the_same_on_each_database(pipeline):
    script = r"""select 'C:\new' || '\' AS a --it's; a comment
    , 2 AS b # and it's another
    ;"""
    assert pipeline.sql(script)[0].rows == [("C:\\new\\", 2)]
    assert pipeline.db.value("SELECT :text", text="it's \\") == "it's \\"


def test_a_trigger_of_ones_own(pipeline):
    body = "INSERT INTO data_source (name) VALUES (NEW.name); DELETE FROM bad_time;"
    pipeline.sql(f"CREATE TRIGGER own AFTER INSERT ON data_type FOR EACH ROW BEGIN {body} END;")
    assert pipeline.sql(SOUND + "SELECT name FROM data_source")[0].rows == [("n5",)]


def test_a_table_name_in_capitals(pipeline):
    with pytest.raises(InputError, match=r"write data_type, not DATA_TYPE|closest is 'data_type'"):
        pipeline.sql(SOUND.upper() + "DELETE FROM DATA_TYPES")


def test_a_query_does_not_take_turns_with_writers(sqlite_pipeline):
    with open_pipeline(sqlite_pipeline.own) as other, other.transaction():
        assert sqlite_pipeline.sql("SELECT 1; select 2")[1].rows == [(2,)]
