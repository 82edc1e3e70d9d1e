"""Headings, paragraphs and tables, and how each is written in HTML, Markdown and LaTeX."""
