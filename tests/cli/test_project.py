import pandas as pd
import pytest

from tests.cli.conftest import exit_status
from tests.small_study import intervals
from tirp_core.files.project.project_file import Project, save_project
from tirp_core.files.project.uploads import Slot, Upload, Uploads


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def slot(text):
    return Slot((Upload("sti.csv", text.encode()),))


def test_commands_take_a_project_as_data_and_as_a_model(tmp_path, capsys):
    uploads = Uploads(train=slot(intervals(90)), new=slot(intervals(12, seed=3)))
    save_project(Project(uploads), "data.tirproj")
    assert exit_status("predict data.tirproj --table data.tirproj --out forecast.csv") == 1
    assert "has no model" in capsys.readouterr().err
    assert exit_status("train --table data.tirproj --horizon 5 --max-size 2 --out model.tirp") == 0
    assert "63 entities" in capsys.readouterr().err

    save_project(Project(uploads, (tmp_path / "model.tirp").read_bytes()), "study.tirproj")
    assert exit_status("predict study.tirproj --table study.tirproj --out forecast.csv") == 0
    assert pd.read_csv("forecast.csv")["SeriesID"].nunique() == 12
    assert exit_status("evaluate study.tirproj --resamples 0") == 0
    assert "27 entities" in capsys.readouterr().out
