"""How to draw it: as Vega-Lite, files and bqplot figures."""
