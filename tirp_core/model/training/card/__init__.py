"""CardModels the scorecard: candidate lines, the choice among them, and their points."""
