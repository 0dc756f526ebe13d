"""Automatic metrics, free of Django: `items` scores one response, `table` sums up a system."""
