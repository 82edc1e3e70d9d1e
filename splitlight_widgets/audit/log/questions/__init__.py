"""Each module asks one question about a log, and declares its metrics and checks."""
