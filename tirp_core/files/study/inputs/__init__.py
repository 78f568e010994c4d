"""Rows into the intervals and measurements that a model may see."""
