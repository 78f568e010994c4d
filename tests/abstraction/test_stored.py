"""What a fitted abstraction keeps, what it says of new data, and the files of release 1."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.abstraction.cohorts import stays
from tirp_core.abstraction import METHODS, Abstraction, input_strengths
from tirp_core.files import StudyMapping, intervals_table, read_study

RELEASED = Path(__file__).with_name("released")


def test_a_mapping_and_an_abstraction_of_release_1_give_the_same_intervals():
    cohort = read_study(RELEASED / "visits.csv", StudyMapping.load(RELEASED / "mapping.json"))
    assert (cohort.is_case.sum(), cohort.entities["censored"].sum()) == (4, 8)
    abstraction = Abstraction.from_json(json.loads((RELEASED / "abstraction.json").read_text()))
    made = intervals_table(abstraction.transform(cohort)).to_csv(index=False)
    assert made.splitlines() == (RELEASED / "states.csv").read_text().splitlines()


@pytest.mark.parametrize("method", METHODS)
def test_nothing_is_kept_that_singles_out_an_entity(method):
    serial, once = iter(range(7_654_301, 10**7, 3)), {name: iter(range(999)) for name in "abc"}
    columns = {
        "record": lambda *_: next(serial),
        "insurance": lambda rng, *_: int(rng.integers(10**8, 10**9)),
        "weight": lambda rng, *_: rng.normal(80, 15),
        "spike": lambda rng, _, n: rng.normal(size=n) + 31.4159 * (next(once["a"]) == 7),
        "dose": lambda rng, *_: 123.456 if next(once["b"]) == 7 else int(rng.integers(2)),
        "note": lambda rng, *_: "lives at 12 Elm Road" if next(once["c"]) < 2 else rng.choice(["a", "b"]),
    }
    cohort = stays(columns, 40)
    fitted = Abstraction(method=method).fit(cohort)
    stored = json.dumps(fitted.to_json())
    numbers = np.array([float(text) for text in re.findall(r"\d+\.?\d*", stored)])
    values = cohort.measurements["value"].dropna().abs()
    assert not np.isin(values[values > 10], numbers).any() and "Elm" not in stored
    assert max(fitted.variables_["spike"].usual_range + fitted.variables_["spike"].cuts) < 10
    assert "record" not in fitted.variables_ and {"weight", "dose", "note"} <= fitted.variables_.keys()


LABS = {
    "lactate": lambda rng, _, n: rng.lognormal(0.4, 0.6, n),
    "temperature": lambda rng, _, n: rng.normal(37, 0.6, n),
}


def converted(cohort, variable, factor):
    rows = cohort.measurements
    return replace(
        cohort,
        measurements=rows.assign(
            value=rows["value"].mask(rows["variable"] == variable, rows["value"] * factor)
        ),
    )


@pytest.mark.parametrize(("variable", "factor"), [("lactate", 9), ("lactate", 1 / 9), ("temperature", 2.66)])
def test_another_unit_is_named(variable, factor):
    fitted, new = Abstraction().fit(stays(LABS, 60)), stays(LABS, 20, seed=1)
    assert not fitted.transform(new).mismatches
    (notice,) = fitted.transform(converted(new, variable, factor)).mismatches
    assert notice.kind == "out_of_range" and notice.message.startswith(variable)


def test_one_entity_far_out_of_range_is_named_on_its_own():
    fitted, new = Abstraction().fit(stays(LABS, 60)), stays(LABS, 20, seed=1)
    assert not any(fitted.range_notices(new.take([at])) for at in range(20))
    (notice,) = fitted.range_notices(converted(new.take([3]), "temperature", 2.66))
    assert notice.message.startswith("temperature is about 9")


def test_a_text_variable_does_not_make_screening_alphabetical():
    columns = {f"a{number}": lambda rng, _, n: rng.normal(size=n) for number in range(4)}
    columns |= {
        "urea": lambda rng, case, n: rng.normal(case, 1, n),
        "ward": lambda rng, *_: rng.choice(["x", "y"]),
    }
    assert list(Abstraction(max_variables=1).fit(stays(columns)).variables_) == ["urea"]


def test_strengths_put_hindsight_first_and_noise_at_chance():
    columns = {
        "billed": lambda rng, case, n: "A" if case else "B",
        "warning": lambda rng, case, n: rng.normal(size=n) + 2 * case * (np.arange(n) > n - 6),
        "bed": lambda rng, *_: f"bed {rng.integers(100)}",
    }
    strengths = input_strengths(stays(columns, 300)).set_index("input")
    assert list(strengths.index[:2]) == ["billed", "warning"]
    assert strengths.loc["billed", "who"] == 1 and strengths.loc["billed", "doubt"]
    assert strengths.loc["warning", "when"] > 0.7
    assert (strengths.loc[["bed", "noise"], ["who", "when"]] < 0.62).all(axis=None)
