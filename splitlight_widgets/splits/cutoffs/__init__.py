"""This package finds where a global time split cuts, and what each cutoff would give."""
