"""The Scorecard page's parts."""
