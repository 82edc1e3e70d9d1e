"""This package reads each kind of source into the same kind of table, a ``SourceTable``."""
