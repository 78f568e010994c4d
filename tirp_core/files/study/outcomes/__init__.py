"""Rows into each entity's outcome and follow-up."""
