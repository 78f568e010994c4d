"""The timeline player: one entity's record and forecast, step by step."""

from tirp_core.views.player.page import Player, player, script, style
from tirp_core.views.player.timeline import Timeline, timeline_of

__all__ = ["Player", "Timeline", "player", "script", "style", "timeline_of"]
