"""Sources whose cells list items, as tables with a row per event."""
