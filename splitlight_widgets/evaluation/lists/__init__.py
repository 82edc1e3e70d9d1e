"""This package reads ranked lists made elsewhere, and joins them to a split's queries."""
