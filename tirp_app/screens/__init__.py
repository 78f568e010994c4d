"""What only one page uses."""
