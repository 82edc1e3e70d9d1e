"""From a split and a fitted model to the rank of each target, and the metrics of those ranks."""
