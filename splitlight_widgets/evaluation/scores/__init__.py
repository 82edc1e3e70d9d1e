"""``evaluate`` and its ``Scores``: models beside baselines, slices and findings."""
