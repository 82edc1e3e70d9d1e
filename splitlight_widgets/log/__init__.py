"""An interaction log: its events, ids and times, and what was done to it."""
