"""Real-time event prediction from time-interval patterns."""
