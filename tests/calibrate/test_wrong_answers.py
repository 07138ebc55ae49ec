import pytest
from typer.testing import CliRunner

from trustalarm.cli.app import build_app


@pytest.mark.parametrize(("right", "wrong"), [("TRUE", "FALSE"), ("yes", "no"), ("1", "0")])
def test_a_wrong_answer_in_a_spreadsheet_is_not_taken_as_sound(tmp_path, right, wrong):
    rows = [f"{n} + 2 = {n + 2}.,{wrong if n < 5 else right}" for n in range(35)]
    (traces := tmp_path / "traces.csv").write_text("\n".join(["reasoning,correct", *rows]))
    arguments = ["calibrate", str(traces), "--out", str(tmp_path / "policy.toml")]
    result = CliRunner().invoke(build_app("calibrate"), arguments, catch_exceptions=False)
    assert "5 with a wrong answer" in result.stdout
