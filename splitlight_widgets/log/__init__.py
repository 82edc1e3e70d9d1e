"""This package holds an interaction log: its events, ids and times, and the steps that made it."""
