"""The same work on Rejoinder and on other rating tools, for `benchmarks.side_by_side`."""
