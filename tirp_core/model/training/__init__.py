"""From a cohort to a model, each step repeated out of fold."""
