from pathlib import Path

from rtapipe.job.testing import run_wrapper

WRAPPER = Path(__file__).with_name("count_rows.py")


def test_three_rows_are_a_detection(tmp_path):
    data = tmp_path / "events.txt"
    data.write_text("a\nb\nc\n")
    result = run_wrapper(WRAPPER, tmp_path / "job", inputs={"events": data})
    assert result.values == {"rows": 3}
    assert len(result.alerts) == 1
