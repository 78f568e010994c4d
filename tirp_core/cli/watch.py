"""`tirp watch`: forecasts for a feed of rows, as they arrive."""

import json
import math
import sys
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from io import BufferedIOBase
from typing import Annotated, Any, cast

from typer import Option

from tirp_core.cli.console import say, tell, with_flags
from tirp_core.cli.model_inputs import Model, tell_if_score
from tirp_core.errors import TirpError
from tirp_core.files.study.mapping import MEANINGS
from tirp_core.forecast.table import duration_unit
from tirp_core.live.followed import FollowedEntity
from tirp_core.live.inputs import read_name
from tirp_core.live.rows import Row, RowReader
from tirp_core.live.stream import CellReader, Cells, arrivals
from tirp_core.model import load_model
from tirp_core.model.monitor import TIMES, Reading, Ward
from tirp_core.model.notices import CAUTIONS

_ENTITIES_AT_ONCE = 250
_CLOSED_REMEMBERED = 10_000


def watch(
    model: Model,
    within: Annotated[
        list[str] | None, Option(metavar="TIME", help="Add the risk within this time. Repeat for more.")
    ] = None,
    lateness: Annotated[
        str | None,
        Option(
            metavar="TIME",
            help="How late a row may come. By default 50 steps or two horizons, whichever is longer.",
        ),
    ] = None,
    ignore_unknown: Annotated[
        bool, Option("--ignore-unknown", help="Pass over variables and symbols that the model does not know.")
    ] = False,
) -> None:
    """Forecast rows from standard input as they arrive: CSV or JSON lines in, JSON lines out."""
    trained = load_model(model)
    feed = Feed(Ward(trained, lateness, ignore_unknown), trained.risk_columns(within or ()))
    tell(notice for notice in trained.notices_ if notice.kind in CAUTIONS)
    tell_if_score(trained)
    for lines in arrivals(cast(BufferedIOBase, sys.stdin.buffer)):
        sys.stdout.writelines(f"{json.dumps(forecast)}\n" for forecast in feed.take(lines))
        sys.stdout.flush()
    if feed.skipped and not feed.used:
        raise TirpError("No row could be used.")
    if feed.skipped:
        tell([f"Rows skipped: {feed.skipped:,} of {feed.skipped + feed.used:,}."])


class Feed:
    """The entities that are being followed. All that have new rows are forecast together."""

    def __init__(self, ward: Ward, risks: Mapping[str, float]) -> None:
        self._ward, self._risks, self._grid = ward, risks, ward.model.grid_
        study = ward.study
        self._rows = RowReader(study, ward.inputs)
        self._lines = CellReader(self._rows.is_id, study.encoding or "UTF-8")
        outcomes = {name for meaning in MEANINGS for name in study.named(meaning)}
        self._endings = {ward.model.event_symbol_, *outcomes.difference(ward.model.vocabulary_)}
        self.followed: dict[str, FollowedEntity] = {}
        self._waiting: dict[str, FollowedEntity] = {}
        # Only the latest, since a feed never ends. They keep a straggling row from starting a record anew.
        self._closed: OrderedDict[str, float] = OrderedDict()
        self.used = self.skipped = self._line_number = 0

    def take(self, lines: list[bytes]) -> Iterator[dict[str, Any]]:
        """The forecasts that these lines call for."""
        rows: dict[int, Cells] = {}
        for number, line in enumerate(lines, self._line_number + 1):
            try:
                if (cells := self._lines.cells(line)) is not None:
                    rows[number] = cells
            except TirpError as error:
                self._skip(number, error)
        self._line_number += len(lines)
        self._rows.look_ahead(rows.values())
        for number, cells in rows.items():
            try:
                row = self._rows.read(cells)
                if row.entity in self._closed and row.entity in self._waiting:
                    yield from self._forecasts()
                self._take_row(row)
                self.used += 1
            except TirpError as error:
                self._skip(number, error)
        yield from self._forecasts()

    def _take_row(self, row: Row) -> None:
        if (closing := self._closing_time(row)) is not None:
            self.followed.pop(row.entity, None)
            self._closed[row.entity] = closing
            if len(self._closed) > _CLOSED_REMEMBERED:
                self._closed.popitem(last=False)
            return
        begins = not row.symbol and not row.times.keys().isdisjoint({"start", "follow_start"})
        if row.entity in self._closed and (row.measurements or not begins):
            raise TirpError(
                f"The record of {row.entity} is closed. A row with only a StartTime opens a new one."
            )
        if not (row.times or row.measurements or row.symbol):
            raise TirpError("The row gives no time and no value.")
        entity = self.followed.get(row.entity) or FollowedEntity(self._ward.inputs)
        entity.take(self._with_known_names(row))
        self._closed.pop(row.entity, None)
        self.followed[row.entity] = self._waiting[row.entity] = entity

    def _closing_time(self, row: Row) -> float | None:
        """The last time that is scored, if the row only says that the record has ended."""
        times = row.times
        if row.symbol and read_name(row.symbol) in self._endings:
            return math.nextafter(min(times.values(), default=math.inf), -math.inf)
        if row.symbol or row.measurements or "time" in times:
            return None
        if {"start", "end"} <= times.keys():
            raise TirpError("The row has a start and an end, but no SymbolID.")
        if "event_time" in times:
            return math.nextafter(times["event_time"], -math.inf)
        return times.get("end", times.get("follow_end"))

    def _with_known_names(self, row: Row) -> Row:
        for measurement in row.measurements:
            self._ward.inputs.check_variable(measurement.variable)
        if not row.symbol:
            return row
        # Words that several variables share, such as "high", were named with their variable.
        qualified = f"{row.lane} {row.symbol}"
        return row._replace(
            symbol=self._ward.symbol(qualified if qualified in self._ward.inputs.symbols else row.symbol)
        )

    def _forecasts(self) -> Iterator[dict[str, Any]]:
        waiting, self._waiting = self._waiting, {}
        steps = {name: entity.due(self._closed.get(name, math.inf)) for name, entity in waiting.items()}
        names = [name for name in waiting if steps[name]]
        for first in range(0, len(names), _ENTITIES_AT_ONCE):
            group = {name: waiting[name] for name in names[first : first + _ENTITIES_AT_ONCE]}
            yield from self._forecast(group, steps)

    def _forecast(
        self, group: dict[str, FollowedEntity], steps: dict[str, list[float]]
    ) -> Iterator[dict[str, Any]]:
        records = {name: entity.record for name, entity in group.items()}
        try:
            readings = iter(self._ward.forecast(records, [steps[name] for name in group], self._risks))
        except TirpError as error:
            # One record that is past a limit must not cost the others their forecasts.
            if len(group) == 1:
                say(f"No forecast for {next(iter(group))}: {with_flags(error)}")
                return
            for name, entity in group.items():
                yield from self._forecast({name: entity}, steps)
            return
        for name, entity in group.items():
            for tc in steps[name]:
                yield self._written(name, entity, tc, next(readings))
        self._ward.shorten(records, [entity.now for entity in group.values()])

    def _written(self, name: str, entity: FollowedEntity, tc: float, reading: Reading) -> dict[str, Any]:
        """With the names and units of `tirp predict`."""
        axis, (unit, length) = self._grid.axis, duration_unit(self._grid)
        number = int(tc) if tc.is_integer() else tc
        shown = axis.label(tc) if axis.dated else number
        forecast: dict[str, Any] = {"SeriesID": name, "tc": shown, "probability": reading.probability}
        for column in TIMES:
            duration = getattr(reading, column)
            forecast[column] = duration / length if math.isfinite(duration) else None
        if axis.dated:
            forecast["time_unit"] = unit
        forecast |= reading.risks | {"alarm": reading.alarm}
        if reading.points is not None:
            forecast["points"] = reading.points
            forecast["lines_on"] = [line for line in reading.lines if line not in entity.lines]
            forecast["lines_off"] = [line for line in entity.lines if line not in reading.lines]
        if reading.notices:
            forecast["notices"] = [with_flags(notice) for notice in reading.notices]
        if entity.has_late_row:
            forecast["late"] = True
        entity.lines, entity.has_late_row = reading.lines, False
        return forecast

    def _skip(self, number: int, error: TirpError) -> None:
        self.skipped += 1
        say(f"Line {number:,} skipped: {with_flags(error)}")
