"""Several models on the same steps."""
