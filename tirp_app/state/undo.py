"""A visitor's work at one moment, and what of it a later moment lacks."""

from dataclasses import dataclass, field
from typing import Any

from tirp_app.runtime.jobs import Job
from tirp_app.state.results import Results
from tirp_core.evaluation.tuner import Trial
from tirp_core.files.project.uploads import Loaded
from tirp_core.patterns import Pattern


@dataclass(frozen=True)
class Snapshot:
    results: Results
    loaded: Loaded = field(default_factory=Loaded)
    patterns: list[Pattern] | None = None
    pins: list[Trial] = field(default_factory=list)
    shared_settings: dict[str, Any] = field(default_factory=dict)
    is_demo: bool = False
    model_uploaded: bool = False
    origin: object = field(default_factory=object)
    finished: dict[str, Job] = field(default_factory=dict, compare=False)
    """The jobs whose results pages show, such as a comparison."""

    def work_lost_in(self, later: Snapshot) -> list[str]:
        """The model and the pins, in words, if they are gone."""
        lost = []
        if self.is_demo and not later.is_demo:
            lost.append("the demo")
        elif self.results.model is not None and self.origin is not later.origin:
            lost.append("the model" if later.results.model is None else "the earlier model")
        if self.pins and not later.pins:
            lost.append("its pin" if len(self.pins) == 1 else f"its {len(self.pins)} pins")
        return lost

    def lost_in(self, later: Snapshot) -> list[str]:
        """Those, and the names of the files that are gone."""
        kept = later.loaded.study.files
        return [file.name for file in self.loaded.study.files if file not in kept] + self.work_lost_in(later)
