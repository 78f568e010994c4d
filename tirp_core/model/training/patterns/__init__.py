"""The published method's training: candidate patterns, their selection, and their completion models."""
