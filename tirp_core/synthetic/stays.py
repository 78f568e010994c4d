"""A seeded generator of intensive-care stays, hour by hour.

Two courses lead to the event. Each has a harmless twin, made of the same things in another order.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Signal(NamedTuple):
    usual: float
    spread: float
    every: int
    """Hours between measurements."""
    decimals: int = 0
    lowest: float = 0
    highest: float = np.inf


SIGNALS = {
    "Heart rate": Signal(84, 11, 1),
    "MAP": Signal(82, 8, 1),
    "Resp rate": Signal(18, 3, 2, lowest=6),
    "SpO2": Signal(96.5, 1.6, 2, highest=100),
    "Temperature": Signal(37.0, 0.4, 3, 1),
    "Lactate": Signal(1.4, 0.45, 10, 1, lowest=0.4),
    "White cells": Signal(9.5, 2.6, 18, 1, lowest=1),
    "Creatinine": Signal(90, 22, 18, lowest=35),
}
_CASE_SHARE = 0.35
_WARNED_CASES, _ALARMING_CONTROLS = 0.8, 0.25
_HARMLESS_COURSES = 1.2
_MISSED_MEASUREMENTS = 0.06


def demo_tables(stays: int = 400, seed: int = 0) -> dict[str, pd.DataFrame]:
    """The measurements, intervals and events, by file name."""
    rng = np.random.default_rng(seed)
    raw, intervals, events = [], [], []
    for number in range(1, stays + 1):
        stay = _Stay(rng)
        is_case = rng.random() < _CASE_SHARE
        stay.unfold(is_case)
        raw += [(number, *row) for row in stay.measurements()]
        intervals += [(number, symbol, symbol, start, end) for start, end, symbol in stay.intervals()]
        events.append((number, stay.hours if is_case else None))
    return {
        "demo_raw.csv": pd.DataFrame(raw, columns=["SeriesID", "VarID", "TimeStamp", "VarVal"]),
        "demo_intervals.csv": pd.DataFrame(
            intervals, columns=["SeriesID", "VarID", "SymbolID", "StartTime", "EndTime"]
        ),
        "demo_events.csv": pd.DataFrame(events, columns=["SeriesID", "EventTime"]).astype("Int64"),
    }


class _Stay:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        # Drawn before the outcome, so that a stay's length says nothing about it.
        self.hours = min(16 + int(rng.gamma(1.6, 18)), 120)
        self.deviation = {name: self._wandering() for name in SIGNALS}
        self.ordered: set[tuple[str, int]] = set()
        self.given: list[tuple[int, int, str]] = []

    def unfold(self, is_case: bool) -> None:
        courses = (self._low_pressure, self._infection)
        for _ in range(self.rng.poisson(_HARMLESS_COURSES)):
            courses[self._between(0, 1)](self._between(0, self.hours - 6), False)
        if self.rng.random() < (_WARNED_CASES if is_case else _ALARMING_CONTROLS):
            onset = self.hours - self._between(9, 15) if is_case else self._between(0, self.hours - 12)
            first = self._between(0, 1)
            courses[first](onset, True)
            if self.rng.random() < 0.2:
                courses[1 - first](onset + self._between(-1, 2), True)
        for symbol, chance, hours in [("Sedation", 0.4, 12), ("Insulin", 0.3, 10), ("Chest X-ray", 0.6, 0)]:
            if self.rng.random() < chance:
                self._give(symbol, self._between(0, self.hours - 1), self._between(hours // 3, hours))

    def measurements(self) -> list[tuple[str, int, str]]:
        rows = [
            ("Age", 0, str(int(np.clip(self.rng.normal(64, 14), 18, 95)))),
            ("Admission", 0, str(self.rng.choice(["medical", "surgical", "trauma"], p=[0.55, 0.3, 0.15]))),
        ]
        for name, signal in SIGNALS.items():
            values = (signal.usual + signal.spread * self.deviation[name]).clip(signal.lowest, signal.highest)
            is_taken = self.rng.random(self.hours) > _MISSED_MEASUREMENTS
            is_taken[[0, -1]] = True
            rows += [
                (name, hour, f"{values[hour]:.{signal.decimals}f}")
                for hour in range(self.hours)
                if (hour % signal.every == 0 and is_taken[hour]) or (name, hour) in self.ordered
            ]
        return sorted(rows, key=lambda row: row[1])

    def intervals(self) -> list[tuple[int, int, str]]:
        """Treatments, with those of one kind joined where they touch, and instantaneous events."""
        joined: list[tuple[int, int, str]] = []
        for start, end, symbol in sorted(self.given, key=lambda row: (row[2], row[0])):
            if joined and joined[-1][2] == symbol and start <= joined[-1][1]:
                start, earlier_end, _ = joined.pop()
                end = max(end, earlier_end)
            joined.append((start, end, symbol))
        return sorted((start, min(end, self.hours), symbol) for start, end, symbol in joined)

    def _low_pressure(self, onset: int, is_dangerous: bool) -> None:
        """Fluids are given during low pressure. It is dangerous if the pressure stays low after them."""
        fluids, lasting = onset + self._between(1, 2), self._between(2, 3)
        self._give("IV fluids", fluids, lasting)
        end = onset + self._between(13, 16) if is_dangerous else fluids + lasting - 1
        self._shift("MAP", onset, end, -2.6)
        self._shift("Heart rate", onset, end, 1.0)
        self._shift("Lactate", fluids + 1, end + 4, 2.2 if is_dangerous else 1.2)
        self.ordered.add(("Lactate", fluids + lasting + self._between(0, 2)))

    def _infection(self, onset: int, is_dangerous: bool) -> None:
        """A fever, a culture, antibiotics and oxygen. It is dangerous if oxygen is needed first."""
        early, late = onset + self._between(1, 2), onset + self._between(4, 5)
        oxygen, antibiotics = (early, late) if is_dangerous else (late, early)
        self._give("Blood culture", onset + 1, 0)
        self._give("Antibiotics", antibiotics, self._between(8, 14))
        self._give("Oxygen", oxygen, self._between(8, 14))
        self._shift("Temperature", onset, onset + self._between(8, 14), 3.5)
        self._shift("White cells", onset, onset + 20, 1.5)
        self._shift("SpO2", oxygen - 1, oxygen + 2, -2.2)
        self._shift("Heart rate", onset, onset + 12, 1.2)
        self._shift("Resp rate", late, onset + 15, 1.0)
        self.ordered |= {("Temperature", onset), ("White cells", onset + 2)}

    def _give(self, symbol: str, start: int, hours: int) -> None:
        if 0 <= start < self.hours:
            self.given.append((start, start + hours, symbol))

    def _shift(self, name: str, start: int, end: int, size: float) -> None:
        """Move a signal by about `size` spreads, easing in and out over an hour."""
        shape = np.interp(np.arange(self.hours), [start - 1.5, start, end, end + 1.5], [0, 1, 1, 0])
        self.deviation[name] += shape * size * self.rng.uniform(0.7, 1.3)

    def _wandering(self) -> np.ndarray:
        """The person's own level, a slow drift around it, and the noise of measuring."""
        drift = np.convolve(self.rng.normal(size=self.hours + 11), np.hanning(12), "valid") / 2
        return 0.65 * self.rng.normal() + 0.65 * drift + 0.2 * self.rng.normal(size=self.hours)

    def _between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))
