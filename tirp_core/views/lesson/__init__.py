"""The lesson on the worked example: its records, its counts and its figures."""
