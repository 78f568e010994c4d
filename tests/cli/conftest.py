import shlex
import shutil
from typing import NamedTuple

import pytest

from tirp_core.cli import main
from tirp_core.synthetic import demo_tables


class Run(NamedTuple):
    status: int
    out: str
    err: str


def exit_status(command):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(command))
    return stop.value.code


@pytest.fixture(scope="session")
def trained_folder(tmp_path_factory):
    """A small synthetic study, its test cohort, its intervals and patterns, and a model of its raw data."""
    folder = tmp_path_factory.mktemp("study")
    for prefix, seed in [("", 1), ("test_", 2)]:
        for name, table in demo_tables(60, seed).items():
            table.to_csv(folder / name.replace("demo_", prefix), index=False)
    data = "--raw raw.csv --intervals intervals.csv --events events.csv --states 3 --no-trend"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in [
            f"abstract {data} --out states.csv --names-out names.csv --save abstraction.json",
            "mine --intervals states.csv --min-support 0.5 --max-size 3 --max-gap 8 --out patterns.csv",
            f"train {data} --horizon 8 --time-unit hour --max-size 2 --top 5 --out raw.tirp",
        ]:
            assert exit_status(command) == 0
    return folder


@pytest.fixture
def tirp(trained_folder, tmp_path, monkeypatch, capsys):
    """Runs a command line in a copy of `trained_folder`, and checks whether it succeeds."""
    shutil.copytree(trained_folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(command, succeeds=True):
        capsys.readouterr()
        result = Run(exit_status(command), *capsys.readouterr())
        assert (result.status == 0) == succeeds, result.err
        return result

    return run
