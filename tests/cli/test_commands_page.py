import shutil
from pathlib import Path

from tests.cli.pages import ROOT, follow


def test_the_session_on_the_page_is_real(data, tmp_path):
    shutil.copy(ROOT / "examples/follow_up.sql", tmp_path)
    for name in ("alerts/voevent/gw170817_lvc_initial.xml", "grb/glg_tte_n5_bn170817529_v00.fit"):
        (tmp_path / Path(name).name).symlink_to(data / name)
    assert follow((ROOT / "docs/commands.md").read_text("utf-8"), tmp_path) > 10
