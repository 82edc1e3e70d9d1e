"""``run_experiment`` and its ``Experiment``: models under shuffles, curation and protocols."""
