import os
import subprocess
import sys

import pytest

from tests.small_study import intervals
from tirp_core.baselines import has_torch


def test_the_list_of_commands_needs_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "tirp_core.cli", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Train a model" in run.stdout
    assert "numpy" not in run.stderr


def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path):
    rows = "".join(f"{entity},{hour},{90 + entity + hour}\n" for entity in (1, 2) for hour in range(3))
    (tmp_path / "raw.csv").write_text(f"SeriesID,TimeStamp,SpO₂\n{rows}", encoding="utf-8")
    command = [sys.executable, "-m", "tirp_core.cli", "map", tmp_path / "raw.csv"]
    run = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert run.returncode == 0, run.stderr
    assert "SpO₂" in run.stdout.decode("utf-8")


@pytest.mark.slow
@pytest.mark.skipif(not has_torch(), reason="PyTorch is an optional extra")
def test_a_command_that_used_pytorch_ends_quietly(tmp_path):
    (tmp_path / "train.csv").write_text(intervals())
    options = ["--train", tmp_path / "train.csv", "--horizon", "5", "--baselines", "tcn"]
    command = [sys.executable, "-m", "tirp_core.cli", "compare", *options]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "tcn" in run.stdout and "leaked" not in run.stderr
