"""The player as one HTML page that needs no server and no network."""

import html
import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

lazy from jinja2 import Template

from tirp_core.cohort import Cohort, Moment
from tirp_core.files import atomic_write
from tirp_core.model import EventPredictor
from tirp_core.views.player.timeline import Timeline, timeline_of
from tirp_core.views.sentences import moment

_SCRIPTS = ("dom", "axis", "lanes", "curves", "ahead", "card", "reasons", "head", "player", "input")


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def script() -> str:
    """The player's JavaScript. Its files share one module's scope, so there is nothing to build."""
    return "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)


def style() -> str:
    return _asset("player.css")


@dataclass(frozen=True, repr=False)
class Player:
    """A timeline that plays in a notebook, or from the file that `save` writes."""

    timeline: Timeline
    step: int = 0
    note: str = ""
    """Shown after the title."""

    @property
    def file_name(self) -> str:
        """As in "timeline-27-at-62.html"."""
        cohort = self.timeline.record.cohort
        what = "what-if" if self.timeline.is_edited else "timeline"
        name = f"{what} {cohort.ids[0][:60]} at {moment(cohort.axis, self.timeline.tc[self.step])}"
        return re.sub(r"[^\w.]+", "-", name) + ".html"

    def html(self) -> str:
        return Template(_asset("page.html"), autoescape=True).render(
            title=" · ".join(filter(None, [self.timeline.title, self.note])),
            data=self.timeline.data,
            step=self.step,
            script=script(),
            style=style(),
        )

    def save(self, path: str | Path) -> None:
        """The file holds the entity's ID, whole record and outcome."""
        with atomic_write(path) as file:
            file.write(self.html().encode())

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Timeline" sandbox="allow-scripts" srcdoc="{html.escape(self.html())}" '
            'style="width: 100%; height: 660px; border: 0"></iframe>'
        )


def player(model: EventPredictor, cohort: Cohort, entity: object, tc: Moment | None = None) -> Player:
    """One entity's timeline, with its forecast and reasons. It plays in a notebook, or from a saved file.

    Parameters
    ----------
    model : a trained model.
    cohort, entity : the records, and the ID of the one to play.
    tc : the time to open at. By default it is the first step.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> stays = demo_cohort().take(range(100))
    >>> player(EventPredictor(horizon=8, lines=5).fit(stays), stays, 27, tc=12).file_name
    'timeline-27-at-12.html'
    """
    timeline = timeline_of(model, cohort, entity)
    return Player(timeline, 0 if tc is None else timeline.step_at(cohort.axis.moment(tc, "tc")))
