"""What a visitor has loaded and trained, and what follows from it."""
