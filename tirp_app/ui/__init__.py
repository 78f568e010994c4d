"""What every page draws in the same way."""
