"""Which role each column has."""
