"""This package holds ``evaluate`` and ``Scores``, which set models beside baselines."""
