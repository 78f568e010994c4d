import pytest

from tirp_core import Line, Sign, demo_cohort
from tirp_core.evaluation.clinical import clinical_card
from tirp_core.scorecard import Scorecard
from tirp_core.scorecard.totals import possible_totals

LOW, HIGH = Sign("Pulse", under=50), Sign("Pulse", at_least=110)


@pytest.mark.parametrize(("score", "top"), [("NEWS2", 14), ("SIRS", 4)])
def test_a_clinical_scores_table_has_only_totals_that_can_occur(score, top):
    card = Scorecard(tuple(clinical_card(score, demo_cohort()).lines))
    assert card.risk_table()["points"].tolist() == list(range(top + 1))


def test_bands_exclude_each_other_unless_they_look_back():
    assert possible_totals([Line((LOW,), points=1), Line((HIGH,), points=3)]) == {0, 1, 3}
    assert possible_totals([Line((LOW,), points=1), Line((HIGH,), window=6, points=3)]) == {0, 1, 3, 4}
    assert possible_totals([Line((LOW,), points=1), Line((LOW,), absent=True, points=2)]) == {1, 2}


def test_a_long_chain_of_linked_lines_is_not_tried_in_every_combination():
    signs = [Sign(f"V{number}", at_least=1) for number in range(30)]
    lines = [Line(tuple(signs[first : first + 2]), points=1) for first in range(29)]
    assert possible_totals(lines) == set(range(30))


def test_a_card_of_large_points_still_fills_its_table():
    lines = tuple(Line((Sign(f"V{power}"),), points=100 * 2**power) for power in range(5))
    assert Scorecard(lines, unit=0.001).risk_table()["points"].tolist() == list(range(0, 3_100, 200))
