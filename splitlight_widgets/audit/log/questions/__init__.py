"""One module per question about a log, with its metrics and checks."""
