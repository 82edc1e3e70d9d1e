"""What to draw: results as charts."""
