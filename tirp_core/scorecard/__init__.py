"""The scorecard: its lines, how they are worded, and the one detector that finds them."""

from tirp_core.scorecard.card import Scorecard, card_points
from tirp_core.scorecard.line import SO_FAR, Line, Sign

__all__ = ["SO_FAR", "Line", "Scorecard", "Sign", "card_points"]
