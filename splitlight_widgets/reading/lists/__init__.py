"""This package turns sources whose cells list items into tables with a row per event."""
