import runpy
import sys
from pathlib import Path

import pytest
from streamlit.web.cli import main_run

from tirp_core.cli import main


def test_app_passes_the_privacy_settings_over_the_environments(monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    monkeypatch.setenv("STREAMLIT_BROWSER_GATHER_USAGE_STATS", "true")
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(runpy, "run_module", lambda *_, **__: None)
    with pytest.raises(SystemExit):
        main(["app", "--port", "8765"])
    parsed = main_run.make_context("run", sys.argv[2:]).params
    assert Path(parsed["target"]).samefile(Path(__file__).parents[2] / "app.py")
    assert (parsed["server_address"], parsed["server_port"]) == ("127.0.0.1", 8765)
    assert set(parsed["server_allowedHosts"]) == {"localhost", "127.0.0.1"}
    assert parsed["browser_gatherUsageStats"] is False
    assert parsed["client_showErrorLinks"] == "false"
