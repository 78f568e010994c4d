import subprocess
import sys


def test_the_list_of_commands_needs_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "tirp_core.cli", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Train a model" in run.stdout
    assert "numpy" not in run.stderr
