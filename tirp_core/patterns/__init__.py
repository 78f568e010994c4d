"""Patterns, their prefix tree, detection and mining."""

from tirp_core.patterns.holdings import count_support, holders, pattern_columns
from tirp_core.patterns.live import live_instances
from tirp_core.patterns.mining import Mining, mine
from tirp_core.patterns.pattern import RELATIONS, Pattern, relation_between

__all__ = [
    "RELATIONS",
    "Mining",
    "Pattern",
    "count_support",
    "holders",
    "live_instances",
    "mine",
    "pattern_columns",
    "relation_between",
]
