"""This package implements the ``splitlight`` command."""
