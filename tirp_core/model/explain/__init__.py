"""A forecast taken apart."""
