"""This package holds the base classes and parts that all widgets are built from."""
