"""One module per question about a split, with its metrics and checks."""
