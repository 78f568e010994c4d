"""Real-time event prediction from time-interval patterns."""

# Names load on first use, so that a command imports only what it needs.
lazy from tirp_core.abstraction import Abstraction, input_strengths
lazy from tirp_core.cohort import Cohort, build_cohort, hold_out
lazy from tirp_core.errors import TirpError
lazy from tirp_core.evaluation import evaluate
lazy from tirp_core.evaluation.comparison.experiment import experiment
lazy from tirp_core.evaluation.comparison.results import compare
lazy from tirp_core.evaluation.cross_validation import cross_validate
lazy from tirp_core.files import (
    StudyMapping,
    StudyQuestion,
    describe_study,
    read_event_log,
    read_forecast,
    read_intervals,
    read_names,
    read_patterns,
    read_raw,
    read_study,
    suggest_mapping,
)
lazy from tirp_core.model import Aggregation, EventPredictor, Monitor, aggregate, load_model, profile_pattern
lazy from tirp_core.patterns import (
    Pattern,
    count_support,
    entity_pattern_table,
    live_instances,
    mine,
    pattern_instances,
    study_patterns,
)
lazy from tirp_core.scorecard import Line, Sign
lazy from tirp_core.synthetic import demo_cohort
lazy from tirp_core.views.player import player
lazy from tirp_core.views.report import html_report
lazy from tirp_core.views.scorecard import scorecard_sheet

__all__ = [
    "Abstraction",
    "Aggregation",
    "Cohort",
    "EventPredictor",
    "Line",
    "Monitor",
    "Pattern",
    "Sign",
    "StudyMapping",
    "StudyQuestion",
    "TirpError",
    "aggregate",
    "build_cohort",
    "compare",
    "count_support",
    "cross_validate",
    "demo_cohort",
    "describe_study",
    "entity_pattern_table",
    "evaluate",
    "experiment",
    "hold_out",
    "html_report",
    "input_strengths",
    "live_instances",
    "load_model",
    "mine",
    "pattern_instances",
    "player",
    "profile_pattern",
    "read_event_log",
    "read_forecast",
    "read_intervals",
    "read_names",
    "read_patterns",
    "read_raw",
    "read_study",
    "scorecard_sheet",
    "study_patterns",
    "suggest_mapping",
]
