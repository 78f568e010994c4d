"""Selection, aggregation, the predictor, explanations, the live monitor and the model file."""
