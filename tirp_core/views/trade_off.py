"""Events caught against alarms sounded, as a curve to choose the threshold on."""

from typing import NamedTuple

import pandas as pd
from plotly.graph_objects import Figure

from tirp_core.cohort import TimeGrid
from tirp_core.evaluation import MEASURES, Evaluation, curves
from tirp_core.evaluation.alarms import alarm_period
from tirp_core.model.training.alarms import steps_in_alarm_rate
from tirp_core.views.theme import BLUE, GREY, RING, figure, plain
from tirp_core.views.words import Words


class Rate(NamedTuple):
    """The unit that alarms are counted in."""

    label: str
    per_100_steps: float
    """How many of the unit one alarm in 100 steps is."""
    per_setting: float
    """How many of the unit an `alarm_rate` of 1 is."""


def rate_unit(grid: TimeGrid, words: Words) -> Rate:
    """A patient-day, or a patient-year for slow records, where the data's times have a unit."""
    name, steps = alarm_period(grid)
    return Rate(words.say(MEASURES[name].label), steps / 100, steps / steps_in_alarm_rate(grid))


def trade_off_table(result: Evaluation, rate: Rate) -> pd.DataFrame:
    table = curves.trade_off(result)
    return table.assign(rate=table["alarms"] * rate.per_100_steps)


def trade_off_chart(table: pd.DataFrame, measure: str, title: str, rate: Rate, threshold: float) -> Figure:
    """One share of events against the alarms. The forecast's points carry their thresholds."""
    made = figure(rate.label, title, height=330, dragmode=False, hovermode="closest", hoverdistance=40)
    own, clock = (table[table["forecast"] == name] for name in (curves.FORECAST, curves.CLOCK))
    dashed = {"color": GREY, "dash": "dash"}
    made.add_scatter(
        x=clock["rate"], y=clock[measure], name=curves.CLOCK, mode="lines", line=dashed, hoverinfo="skip"
    )
    made.add_scatter(
        x=own["rate"],
        y=own[measure],
        customdata=own["threshold"].tolist(),
        name="This forecast",
        mode="lines+markers",
        line={"color": BLUE},
        marker={"size": 7},
        unselected={"marker": {"opacity": 1}},
        hovertemplate=f"%{{y:.0%}} caught<br>{plain(rate.label)}: %{{x:.2g}}<br>Click to use<extra></extra>",
    )
    chosen = own[own["threshold"] == threshold]
    made.add_scatter(
        x=chosen["rate"],
        y=chosen[measure],
        name="Chosen",
        mode="markers",
        marker=RING,
        unselected={"marker": {"opacity": 1}},
        hoverinfo="skip",
    )
    return made.update_yaxes(range=[-0.03, 1.05], tickformat=".0%").update_xaxes(rangemode="tozero")
