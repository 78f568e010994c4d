"""Records that grow as their rows arrive, and keep only what later forecasts can need."""
