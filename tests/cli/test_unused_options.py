import pytest

from tests.files import samples
from tirp_core.cli.abstract import AbstractionOptions
from tirp_core.cli.train_options import TrainOptions
from tirp_core.errors import TirpError
from tirp_core.files import read_intervals, read_raw


def test_abstraction_options_without_measurements_are_noted(capsys):
    intervals = read_intervals(samples.upload(samples.INTERVALS))
    AbstractionOptions().tell_if_unused(intervals)
    AbstractionOptions(allow=["1"]).tell_if_unused(intervals)
    AbstractionOptions(states=3).tell_if_unused(read_raw(samples.upload(samples.LONG)))
    assert not capsys.readouterr().err
    AbstractionOptions(trend=False).tell_if_unused(intervals)
    assert "not used" in capsys.readouterr().err


def test_a_match_without_a_clinical_score_is_refused():
    options = TrainOptions(match=["pulse=HR"])
    assert options.matches(has_score=True) == {"pulse": "HR"}
    with pytest.raises(TirpError, match="--clinical"):
        options.matches(has_score=False)
