"""What each fault of a split does to a score, when all else is held still."""
