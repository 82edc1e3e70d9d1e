"""From a split's queries and a model's scores to one row per target, and the metrics of those."""
