"""Figures, the report and the player. None of them needs the app."""
