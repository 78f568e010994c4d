from tests.files import samples
from tirp_core.cli.abstract import AbstractionOptions
from tirp_core.files import read_intervals, read_raw


def test_abstraction_options_without_measurements_are_noted(capsys):
    intervals = read_intervals(samples.upload(samples.INTERVALS))
    AbstractionOptions().tell_if_unused(intervals)
    AbstractionOptions(allow=["1"]).tell_if_unused(intervals)
    AbstractionOptions(states=3).tell_if_unused(read_raw(samples.upload(samples.LONG)))
    assert not capsys.readouterr().err
    AbstractionOptions(trend=False).tell_if_unused(intervals)
    assert "not used" in capsys.readouterr().err
