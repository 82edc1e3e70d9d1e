"""These are the categories that keep one sign or colour in every chart, table and report."""

STATUS_SIGNS = {"ok": "○", "attention": "▲", "warning": "■"}

# A chart of boxes shades each box by one of these names, which its legend shows.
TIE_SHADES = ("own timestamp", "tied block", "next tied block")
BASKET_SHADES = ("one basket", "next basket")
RUN_SHADES = ("no run", "ascending ids", "consecutive ids")
