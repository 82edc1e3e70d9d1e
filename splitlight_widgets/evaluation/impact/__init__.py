"""``impact`` and its ``Impact``: what each fault of a split does to a score."""
