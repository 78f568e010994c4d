"""The lesson's arithmetic, written out. The answers are the library's."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from tirp_core.model import aggregate
from tirp_core.scorecard import Scorecard
from tirp_core.views.lesson.example import Counted

TIMES, MINUS = "\N{MULTIPLICATION SIGN}", "\N{MINUS SIGN}"
RULES = {
    "Mean": ("mean", "Every instance has an equal say."),
    "Highest": ("max", "The most probable instance decides."),
    "Lowest": ("min", "The least probable instance decides."),
    "Noisy-or": (
        "noisy_or",
        "The chance that at least one completes, were they independent. Times count by probability.",
    ),
}

Answers = Sequence[tuple[float, float]]
"""Each instance's probability and event time."""


def listing(numbers: Iterable[float], between: str = ", ") -> str:
    return between.join(f"{number:g}" for number in numbers)


def origin(instance: Counted) -> str:
    """Where an instance's probability and event time come from, as Markdown."""
    stage = instance.stage_times[-1]
    expected = stage + instance.mean_wait
    overdue = f", which has passed, so {instance.event_time}" if expected < instance.event_time else ""
    return (
        f"{instance.with_whole} / {instance.with_prefix} = {instance.probability:.2f}  \n"
        f"{stage:g} + {instance.mean_wait} = {expected:g}{overdue}"
    )


def wait_table(instances: Sequence[Counted]) -> pd.DataFrame:
    """The waits behind each instance's event time, which can be read off the records."""
    rows = [
        (
            str(number),
            "; ".join(f"entity {entity}: {event:g}{MINUS}{stage:g}" for entity, stage, event in one.waits),
            str(one.mean_wait),
        )
        for number, one in enumerate(instances, 1)
    ]
    return pd.DataFrame(rows, columns=["Instance", f"Waits (event {MINUS} same stage)", "Mean wait"])


def forecasts(answers: Answers) -> dict[str, tuple[float, float]]:
    """Each rule's score and event time."""
    probabilities, times = zip(*answers, strict=True)
    return {name: aggregate(probabilities, times, rule) for name, (rule, _) in RULES.items()}


def rule_table(answers: Answers) -> pd.DataFrame:
    """Each rule's meaning and its two sums, as Markdown."""
    probabilities, times = zip(*answers, strict=True)
    failing = f" {TIMES} ".join(f"{1 - probability:.2f}" for probability in probabilities)
    weighted = " + ".join(f"{probability:g} {TIMES} {time:g}" for probability, time in answers)
    workings = {
        "Mean": (_mean(probabilities), _mean(times)),
        "Highest": _decided_by(max(probabilities), answers),
        "Lowest": _decided_by(min(probabilities), answers),
        "Noisy-or": (f"1 {MINUS} {failing} = ", f"({weighted}) / ({listing(probabilities, ' + ')}) = "),
    }
    rows = [
        (name, RULES[name][1], f"{workings[name][0]}**{score:.3f}**", f"{workings[name][1]}**{time:.4g}**")
        for name, (score, time) in forecasts(answers).items()
    ]
    return pd.DataFrame(rows, columns=["Rule", "Meaning", "Score", "Event time"])


def total(points: Sequence[int]) -> str:
    """As in "Total: 6 + 4 - 2 = 8"."""
    working = listing(points, " + ").replace("+ -", "- ") + " = " if len(points) > 1 else ""
    return f"Total: {working}{sum(points)}".replace("-", MINUS)


def risk_working(card: Scorecard, points: int) -> str:
    """How a total becomes a risk."""
    at_zero, factor = math.exp(card.intercept), math.exp(card.unit)
    odds = at_zero * factor**points
    return (
        f"At 0 points the odds are {at_zero:.4g}, and each point multiplies them by {factor:.4g}. So at "
        f"{points} they are {odds:.3g}, and the risk is {odds:.3g} / (1 + {odds:.3g})."
    )


def _mean(numbers: Sequence[float]) -> str:
    return f"({listing(numbers, ' + ')}) / {len(numbers)} = "


def _decided_by(extreme: float, answers: Answers) -> tuple[str, str]:
    tied = {number: time for number, (probability, time) in enumerate(answers, 1) if probability == extreme}
    if len(tied) == 1:
        return (f"instance {listing(tied)}: ",) * 2
    return f"instances {listing(tied)}: ", f"instances {listing(tied)}: {_mean(list(tied.values()))}"
