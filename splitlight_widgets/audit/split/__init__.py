"""Questions about a split, a module each."""
