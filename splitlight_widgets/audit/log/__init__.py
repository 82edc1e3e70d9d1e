"""Questions about a log, a module each."""
