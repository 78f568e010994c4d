"""`tirp app`."""

import json
import runpy
import sys
import tomllib
from pathlib import Path
from typing import Annotated

import typer

_PRIVACY_SECTIONS = ("server", "browser", "client")


def app(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default the first free from 8501.")
    ] = None,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open a browser.")] = False,
) -> None:
    """Start the app, for this computer only."""
    root = Path(__file__).parents[2]
    installed = root / "tirp_app" / "site"
    site = installed if (installed / "app.py").exists() else root
    # Flags outrank environment variables and a config.toml in the user's home or working folder.
    sys.argv = ["streamlit", "run", str(site / "app.py"), *_flags(site / ".streamlit" / "config.toml")]
    if port:
        sys.argv.append(f"--server.port={port}")
    if headless:
        sys.argv.append("--server.headless=true")
    runpy.run_module("streamlit", run_name="__main__")


def _flags(config: Path) -> list[str]:
    sections = tomllib.loads(config.read_text(encoding="utf-8"))
    return [
        f"--{section}.{key}={item if isinstance(item, str) else json.dumps(item)}"
        for section in _PRIVACY_SECTIONS
        for key, value in sections[section].items()
        for item in (value if isinstance(value, list) else [value])
    ]
