"""Each module asks one question about a split, and declares its metrics and checks."""
