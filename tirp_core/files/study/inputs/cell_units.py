"""Cells that hold a number with its unit, such as 5.2 mg/dL, made into a number and a column of units."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, listed
from tirp_core.files.study.inputs.units import measurement_of, unit_spelling, variables_in
from tirp_core.files.tables.cells import FLAG_OR_UNIT, split_units, values_of
from tirp_core.files.tables.reshaping import recoded, with_columns
from tirp_core.files.tables.table import Table

_NUMBER_AND_WORD = r"^-?[0-9]+(?:[.,][0-9]+)? ?([^0-9 .,:/-].*)$"
_FEW_CATEGORIES = 5
_MOST_LABELS, _ROWS_A_LABEL = 10, 3


def label_variables(table: Table) -> set[str]:
    """Those whose cells only look like amounts, as none, 5 mg and 10 mg do, or the wards 2L and 4H.

    They have no bare number, and repeat a few such cells beside a word or with different endings.
    """
    found = set()
    for column in _written_inputs(table):
        at, texts = table.distinct(column)
        amounts = split_units(texts)[0]
        if not (is_amount := amounts != texts).any():
            continue
        numbers, words, _ = values_of(texts, table.decimal_mark)
        is_word = words.str.match(r"[^<>]", na=False) & ~is_amount
        endings = texts.str.replace(r"^[^A-Za-z%]*| ", "", regex=True).where(is_amount)
        kinds = pd.DataFrame({"is_bare": ~np.isnan(numbers), "is_word": is_word, "ending": endings})
        variable, names = _variables(table, column)
        used = pd.DataFrame({"variable": variable, "at": at}).value_counts().reset_index()
        used = used.join(kinds.take(used["at"]).reset_index(drop=True))
        for code, own in used.groupby("variable"):
            counts = own["count"][own["ending"].notna()]
            is_few = 0 < len(counts) <= _MOST_LABELS and counts.mean() >= _ROWS_A_LABEL
            if not is_few or own["is_bare"].any():
                continue
            if own["is_word"].any() or own["ending"].dropna().map(unit_spelling).nunique() > 1:
                found.add(names.iloc[code])
    return found


def with_units_split(table: Table, labels: Collection[str], known: Mapping[str, str]) -> Table:
    """The variables of `labels` stay as they are written. `known` are a model's units."""
    for column in _written_inputs(table):
        at, texts = table.distinct(column)
        amounts, units = split_units(texts)
        table.notices += _unknown_unit(table, column, amounts)
        if (amounts == texts).all():
            continue
        variable, names = _variables(table, column)
        own = units.take(at).reset_index(drop=True)
        for letter, kin in FLAG_OR_UNIT.items():
            has_kin = _is_among(names, variables_in(kin, known))
            has_kin[variable[units.str.fullmatch(kin).to_numpy()[at]]] = True
            has_letter = texts.str.fullmatch(f"(?i)[0-9.,]+ ?{letter}").to_numpy()
            own = own.mask(has_letter[at] & has_kin[variable], letter)
        is_label = _is_among(names, labels)[variable]
        own = own.mask(is_label | _is_outranked(table, column), "")
        cells = recoded(at % np.int64(len(texts)) + is_label * len(texts), pd.concat([amounts, texts]))
        table = with_columns(table, {column: cells.remove_unused_categories()})
        if (own != "").any():
            table = _with_units(table, column, own)
    return table


def _written_inputs(table: Table) -> list[str]:
    inputs = (column for column, role in table.roles.items() if role in ("measurement", "fixed", "value"))
    return [column for column in inputs if not table.is_numeric(column)]


def _variables(table: Table, column: str) -> tuple[np.ndarray, pd.Series]:
    """Each row's position among the names of the column's variables, and those names."""
    if table.roles[column] == "value" and (named_in := table.column_with("variable")):
        return table.distinct_labels(named_in)
    return np.zeros(len(table), np.int8), pd.Series([column], dtype="str")


def _is_among(names: pd.Series, others: Collection[str]) -> np.ndarray:
    return names.str.casefold().isin([name.casefold() for name in others]).to_numpy(copy=True)


def _is_outranked(table: Table, column: str) -> np.ndarray:
    """The rows whose number comes from an earlier column of values, and so has none of this one's units."""
    values = [name for name, role in table.roles.items() if role == "value"]
    outranked = np.zeros(len(table), bool)
    for earlier in values[: values.index(column)] if column in values else ():
        outranked |= ~np.isnan(table.trial().values(earlier)[0])
    return outranked


def _with_units(table: Table, column: str, units: pd.Series) -> Table:
    """A cell's own unit goes before that of a long table's unit column, or of a measurement's own."""
    for stated in (name for name, role in table.roles.items() if role == "unit"):
        if table.roles[column] == "value" or measurement_of(stated, table.columns) == column:
            return with_columns(table, {stated: units.mask(units == "", table.texts(stated)).array})
    frame, name = table.frame.copy(deep=False), f"unit of {column}"
    frame.insert(table.columns.index(column) + 1, name, units.array)
    return replace(table, frame=frame, roles=table.roles | {name: "unit"})


def _unknown_unit(table: Table, column: str, texts: pd.Series) -> list[Notice]:
    """Many different numbers before one word are likelier amounts than names."""
    texts = texts[texts.str.fullmatch(_NUMBER_AND_WORD)]
    if len(texts) <= _FEW_CATEGORIES:
        return []
    words = values_of(texts)[1].dropna()
    counts = words.str.replace(_NUMBER_AND_WORD, r"\1", regex=True).value_counts()
    return listed(
        "unknown_unit",
        counts.index[counts > _FEW_CATEGORIES].tolist(),
        f"In column {column} of {table.name}, numbers before these words are read as text: {{}}. If such a "
        "word is a unit, put it in a column of its own.",
    )
