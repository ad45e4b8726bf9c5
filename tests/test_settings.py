import os

import pytest

from rtapipe import settings as module
from rtapipe.errors import ConfigurationError
from rtapipe.settings import Section, Settings, secret

SEVERAL = """database = "rtapipe.db"
[pipelines.Deep]
database = "mariadb://rta@db/deep"
password_env = "DEEP_PASSWORD"
[queues.Fast]
mode = "Slurm"
slots = 4
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        content = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "rtapipe.toml").write_bytes(content)
        return Settings(tmp_path / "rtapipe.toml")

    return read


@pytest.mark.parametrize("content", [SEVERAL, "\ufeff" + SEVERAL.replace("\n", "\r\n")])
def test_pipelines_and_queues(read, tmp_path, content):
    settings = read(content)
    main, deep = settings.pipeline(), settings.pipeline("DEEP")
    assert (main.url, main.jobs) == (f"sqlite:///{tmp_path}/rtapipe.db", tmp_path / "jobs")
    assert (deep.url, deep.jobs) == ("mariadb://rta@db/deep", tmp_path / "jobs-Deep")
    assert {name: queue.mode for name, queue in settings.queues.items()} == {
        "default": "local",
        "fast": "slurm",
    }


@pytest.mark.parametrize(
    ("database", "url"),
    [
        ("MariaDB://rta@db/Deep ", "mariadb://rta@db/Deep"),
        ("SQLite:////srv/a.db", "sqlite:////srv/a.db"),
        ("/srv/Télescope à rayons/a.db", "sqlite:////srv/Télescope à rayons/a.db"),
    ],
)
def test_spellings_of_a_database(read, database, url):
    assert read(f'database = "{database}"').pipeline().url == url


def test_picking_a_pipeline(read):
    one, other = '[pipelines.a]\ndatabase = "a.db"\n', '[pipelines.b]\ndatabase = "b.db"\n'
    assert read(one).pipeline().name == "a"
    with pytest.raises(ConfigurationError, match="pick one with --pipeline: a, b"):
        read(one + other).pipeline()
    with pytest.raises(ConfigurationError, match="unknown pipeline 'c'; choose from a, b"):
        read(one + other).pipeline("c")
    with pytest.raises(ConfigurationError, match="names no database"):
        read("").pipeline()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('databse = "a.db"', "unknown setting 'databse'; the closest is 'database'"),
        ("[queues.a]\nslot = 2", "queues.a.slot: unknown setting 'slot'; the closest is 'slots'"),
        ("[queues.a]\nslots = 0", "queues.a.slots: .* greater than or equal to 1"),
        ('[queues.a]\nmode = "pbs"', "'local', 'slurm' or 'sbatch'"),
        ("database = a.db", "line 1.*text needs quotes"),
        ('DATABASE = "a.db"', "the closest is 'database'"),
        ("database = \u201ca.db\u201d\n", "straight quotes"),
        (r'database = "C:\Users\a.db"', "write a path with /"),
        (r'database = "data\new.db"', "Windows path"),
        ("database = 'a.db'\njobs = 'D:/jobs'", "Windows path"),
        ("database = '~nobody-at-all/a.db'", "unknown user"),
        ("database = 'sqlite://a.db'", "lacks a slash"),
        ("[queues.a]\npassword_file = 'a'", "goes above the first"),
        ("database = 'a'\npassword_file = 'a'\npassword_env = 'A'", "not both"),
        ("[queues.a]\nmax_log_mb = inf", "finite number"),
        ('database = "é"'.encode("utf-16"), "is not UTF-8"),
        ("[pipelines.a]", "pipelines.a needs a database"),
        ('password_env = "A"\n[pipelines.a]\ndatabase = "a.db"', "the top level needs a database"),
        ('database = "a.db"\n[pipelines.b]\ndatabase = "./a.db"', "share one database"),
        ('database = "a"\n[pipelines.b]\ndatabase = "b"\njobs = "jobs"', "share one jobs folder"),
        ('database = "a.db"\n[pipelines.Main]\ndatabase = "b.db"', "pipeline main is set up twice"),
        ("[queues.a]\n[queues.A]", "queue a is set up twice"),
    ],
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(ConfigurationError, match=message):
        read(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(ConfigurationError, match="run `rtapipe init`"):
        Settings(tmp_path / "rtapipe.toml")


def test_a_section_is_checked_by_its_package(read):
    class Web(Section):
        port: int = 8000

    assert read("[web]\nport = 1").section("web", Web).port == 1
    with pytest.raises(ConfigurationError, match=r"web\.prot: unknown setting 'prot'"):
        read("[web]\nprot = 1").section("web", Web)


def test_passwords(read, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_hidden", {})
    deep = read(SEVERAL).pipeline("deep")
    with pytest.raises(ConfigurationError, match="DEEP_PASSWORD is not set"):
        deep.password()
    (tmp_path / "key").write_bytes(b" s3cret \r\n")
    assert read('database = "a"\npassword_file = "key"').pipeline().password() == " s3cret "

    for name in ("DEEP_PASSWORD", "RTAPIPE_DB_PASSWORD", "TOKEN"):
        monkeypatch.setenv(name, name.lower())
    settings = read(SEVERAL + '[[messages.chat]]\nurl_env = "TOKEN"')
    settings.hide_secrets()
    assert not {"DEEP_PASSWORD", "RTAPIPE_DB_PASSWORD", "TOKEN"} & os.environ.keys()
    assert (deep.password(), secret("TOKEN")) == ("deep_password", "token")
    assert settings.pipeline().password() == "rtapipe_db_password"
