"""The learned forecast in a model file. Its models find their evidence by the columns' names."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tirp_core.evidence.symbols import SymbolEvidence
from tirp_core.evidence.table import Evidence
from tirp_core.forecast.curve import RiskCurve
from tirp_core.model.card_model import CardModel, Detail, Mix
from tirp_core.model.format1 import Format1Model
from tirp_core.model.storage.arrays import Arrays, additive_arrays, read_additive
from tirp_core.scorecard import Scorecard
from tirp_core.trees.additive import Additive

Finite = Annotated[float, Field(allow_inf_nan=False)]


@dataclass
class LearnedHeader:
    evidence: dict[str, Any] | None = None
    columns: tuple[str, ...] = ()
    """The names of the evidence's columns, in the order that the stored models read them."""
    card: Scorecard | None = None
    curves: tuple[RiskCurve, ...] = ()
    """The card's, the usual one, and that with finer detail."""
    mixes: tuple[Mix, ...] = ()
    usual_holds: tuple[Finite, ...] = ()
    time_errors: tuple[Finite, Finite, Finite] | None = None
    """Only for a model that was trained for format 1."""


def take_learned_apart(
    learned: CardModel | Format1Model | None,
) -> tuple[LearnedHeader | None, dict[str, np.ndarray]]:
    if learned is None:
        return None, {}
    if isinstance(learned, Format1Model):
        arrays = additive_arrays(risk=learned.risk, time=learned.log_time, singles=learned.without_patterns)
        return LearnedHeader(*_described(learned.evidence), time_errors=learned.time_errors), arrays
    curves, detail = (learned.card_curve, learned.usual_curve), learned.detail
    if detail is None:
        return LearnedHeader(card=learned.card, curves=curves), {}
    mixes = (detail.mix, detail.mix_without_relations)
    header = LearnedHeader(
        *_described(detail.evidence), learned.card, (*curves, detail.curve), mixes, detail.usual_holds
    )
    return header, additive_arrays(risk=detail.risk, time=detail.timing)


def read_learned(
    header: LearnedHeader, arrays: Arrays, symbols: list[str], patterns: int
) -> CardModel | Format1Model:
    card = header.card
    if header.evidence is None and card is not None:
        return CardModel(card, header.curves[0], header.curves[1], None)
    evidence = Evidence.from_json(header.evidence or {})
    of_symbols = evidence.kinds["symbols"]
    if not isinstance(of_symbols, SymbolEvidence) or [one.symbol for one in of_symbols.symbols] != symbols:
        raise ValueError("the evidence does not fit the vocabulary")
    place = {column.name: index for index, column in enumerate(evidence.columns)}

    def model(name: str, further_columns: int = 0) -> Additive:
        width = len(evidence.columns) + further_columns
        positions = np.array(
            [*(place[name] for name in header.columns), *range(len(evidence.columns), width)]
        )
        return read_additive(arrays, name, len(positions)).reindexed(positions, width)

    if card is None:
        if header.time_errors is None:
            raise ValueError("the learned forecast is missing")
        return Format1Model(
            evidence, model("risk", patterns), model("time", patterns), model("singles"), header.time_errors
        )
    mix, without_relations = header.mixes
    for one in header.mixes:
        sizes = (len(one.lines), len(header.usual_holds), len(one.bands))
        if (
            sizes != (len(card.lines), len(card.lines), len(card.clock_points))
            or not np.isfinite([one.evidence, *one.lines, *one.bands]).all()
        ):
            raise ValueError("the finer detail does not fit the card")
    detail = Detail(
        evidence, model("risk"), model("time"), mix, without_relations, header.usual_holds, header.curves[2]
    )
    return CardModel(card, header.curves[0], header.curves[1], detail)


def _described(evidence: Evidence) -> tuple[dict[str, Any], tuple[str, ...]]:
    return evidence.to_json(), tuple(column.name for column in evidence.columns)
