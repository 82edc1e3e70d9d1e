"""This package compares models under shuffles, curation and protocols, for ``run_experiment``."""
