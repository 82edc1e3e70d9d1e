"""From files and frames to a log."""
