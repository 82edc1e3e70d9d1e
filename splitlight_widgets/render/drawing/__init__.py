"""This package draws a figure as a Vega-Lite spec, as a file, or as a bqplot figure."""
