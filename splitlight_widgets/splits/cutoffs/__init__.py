"""Where a global time split cuts, and what each cutoff would give."""
