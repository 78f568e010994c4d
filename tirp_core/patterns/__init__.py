"""Patterns, their prefix tree, detection and mining."""

from tirp_core.patterns.pattern import RELATIONS, Pattern, relation_between

__all__ = ["RELATIONS", "Pattern", "relation_between"]
