"""`rtapipe user`, `rtapipe web`, the demo's link, and the examples in the docs."""

import os
import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx

from rtapipe.client import accounts
from rtapipe.web.site import WebSettings
from tests.support import need_program, rtapipe, rtapipe_json
from tests.web.support import PASSWORD, configure

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_managing_users(sqlite_pipeline):
    db, home = sqlite_pipeline.db, sqlite_pipeline.own.home

    def user(*arguments, **options):
        return rtapipe("user", *arguments, cwd=home, **options)

    assert "10 to 1024 characters" in user("add", "night", stdin="short\n", ok=False).stderr
    user("add", "night", stdin=f"\ufeff{PASSWORD} \u00e9\r\n")
    assert db.value("SELECT password_hash FROM account").startswith("$argon2id$")
    assert accounts.verify(db, "night", f"{PASSWORD} e\u0301")
    assert "already" in user("add", "NIGHT", "--no-password", ok=False).stderr
    user("role", "night", "Operator")
    user("password", "night", stdin="another secret")
    assert accounts.verify(db, "night", "another secret")
    token = accounts.issue(db, "night", "api")
    assert rtapipe_json("user", "list", cwd=home) == [
        {"name": "night", "role": "operator", "password": True, "tokens": 1}
    ]
    user("revoke", "night")
    assert accounts.holder(db, token, "api") is None
    user("remove", "night")
    assert accounts.listing(db) == []


def test_a_port_in_use_is_one_message(web):
    port = web.address.rpartition(":")[2]
    done = rtapipe("web", "--port", port, cwd=web.pipeline.own.home, ok=False)
    assert f"cannot listen on 127.0.0.1, port {port}" in done.stderr


def test_the_demo_link_logs_in_once_and_ctrl_c_ends_the_server(sqlite_pipeline):
    script = "from rtapipe import web, settings; web.serve_demo(settings.Settings())"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(
            [sys.executable, "-c", script], cwd=sqlite_pipeline.own.home, **pipes
        ) as demo,
        httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client,
    ):
        try:
            link = next(line for line in demo.stdout if line.startswith("http")).strip()
            assert "Needs a person" in client.get(link).text
            assert client.get(link).status_code == 401
            with client.stream("GET", httpx.URL(link).join("/api/changes")) as changes:
                lines = changes.iter_lines()
                assert any(line.startswith("data: ") for line in lines)
                demo.send_signal(signal.SIGINT)
                assert (demo.wait(60), demo.stderr.read()) == (0, "")
        finally:
            demo.kill()


def test_the_examples_of_the_api(web):
    need_program("curl")
    configure(web.pipeline)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "\n".join(blocks("api.md", "sh"))
    environment = {"PATH": path, "ADDRESS": web.address}
    subprocess.run(["bash", "-ec", script], cwd=web.pipeline.own.home, env=environment, check=True)
    assert [each["account"] for each in web.get("/api/audit")["items"]] == ["telescope"] * 4


def test_the_documented_settings_are_the_defaults():
    (text,) = blocks("dashboard.md", "toml")
    assert tomllib.loads(text)["web"] == WebSettings().model_dump()
