from tests.files import samples
from tirp_core.cli.abstract import Abstracting
from tirp_core.files import read_intervals, read_raw


def test_abstraction_options_without_measurements_are_noted(capsys):
    intervals = read_intervals(samples.upload(samples.INTERVALS))
    Abstracting().tell_if_unused(intervals)
    Abstracting(allow=["1"]).tell_if_unused(intervals)
    Abstracting(states=3).tell_if_unused(read_raw(samples.upload(samples.LONG)))
    assert not capsys.readouterr().err
    Abstracting(trend=False).tell_if_unused(intervals)
    assert "not used" in capsys.readouterr().err
