"""`tirp scorecard`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tirp_core.cli.console import show, tell
from tirp_core.cli.inputs import Data, ReadingOptions
from tirp_core.cli.model_inputs import Model, read_for
from tirp_core.cli.outputs import check_outputs, write
from tirp_core.errors import TirpError
from tirp_core.evaluation.measures import for_json
from tirp_core.forecast.table import with_zone
from tirp_core.model import EventPredictor, load_model
from tirp_core.model.notices import CAUTIONS
from tirp_core.views.model_summary import card_in_words, forecast_in_words


def scorecard(
    model: Model,
    data: Data,
    reading: ReadingOptions,
    out: Annotated[
        Path | None, Option(help="With data: write SeriesID,tc,clock_points and a 0 or 1 for each line.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of text.")] = False,
) -> None:
    """Print a model's scorecard, or which of its lines hold in data."""
    if bool(out) != bool(data.files):
        raise TirpError("To write which lines hold, give both the data and a file to write.", "out")
    check_outputs([out], [model, *data.files, *reading.files])
    loaded = load_model(model)
    card = loaded.require_scorecard()
    tell(notice for notice in loaded.notices_ if notice.kind in CAUTIONS)
    if out:
        cohort = loaded.prepare(read_for(loaded, data, reading, "new"))
        tell(loaded.mismatches(cohort))
        table = with_zone(loaded.card_lines(cohort), cohort.axis)
        write(table.drop(columns="time_unit", errors="ignore"), out)
    if as_json:
        show(json.dumps(for_json(_as_json(loaded)), indent=2))
    else:
        show(f"{forecast_in_words(loaded)}\n{card_in_words(loaded)}\n\n{card}")


def _as_json(model: EventPredictor) -> dict[str, Any]:
    card, figures = model.require_scorecard(), model.figures_
    assert figures is not None
    lines = [
        {"text": line.text, "points": line.points, "definition": json.loads(line.to_json())} | own._asdict()
        for line, own in zip(card.lines, figures.lines, strict=True)
    ]
    return {
        "lines": lines,
        "clock": card.clock_table().to_dict("records"),
        "intercept": card.intercept,
        "log_odds_a_point": card.unit,
        "risks": card.risk_table(rows=1_000).to_dict("records"),
        "horizon": model.horizon_,
        "cross_validation": {name: value for name, value in asdict(figures).items() if name != "lines"},
    }
