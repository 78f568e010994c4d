"""The server, its visitors and their background jobs."""
