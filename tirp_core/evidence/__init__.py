"""What a record shows before tc, as named columns that any model can read."""
