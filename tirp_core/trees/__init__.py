"""Boosted trees as plain arrays, and models that split exactly into contributions."""
