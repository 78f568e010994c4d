"""Patterns, their prefix tree, detection and mining."""

from tirp_core.patterns.holdings import count_support, holders, pattern_columns
from tirp_core.patterns.instances import entity_pattern_table, pattern_instances
from tirp_core.patterns.live import live_instances
from tirp_core.patterns.mining import Mining, mine
from tirp_core.patterns.pattern import RELATIONS, Pattern, relation_between
from tirp_core.patterns.study import PatternStudy, study_patterns

__all__ = [
    "RELATIONS",
    "Mining",
    "Pattern",
    "PatternStudy",
    "count_support",
    "entity_pattern_table",
    "holders",
    "live_instances",
    "mine",
    "pattern_columns",
    "pattern_instances",
    "relation_between",
    "study_patterns",
]
