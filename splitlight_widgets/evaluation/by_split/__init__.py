"""This package holds ``evaluate``, and its results on several datasets, protocols or folds."""
