"""This package holds ``impact``, which measures what each fault of a split does to a score."""
