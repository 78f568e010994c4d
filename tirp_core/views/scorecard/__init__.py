"""The scorecard for people to read: on the app's page, in a notebook, in the report and on paper."""

from tirp_core.views.scorecard.sheet import Sheet, scorecard_sheet

__all__ = ["Sheet", "scorecard_sheet"]
