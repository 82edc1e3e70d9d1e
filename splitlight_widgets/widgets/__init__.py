"""This package holds the widgets, which declare controls and wire them to the audits and views."""
