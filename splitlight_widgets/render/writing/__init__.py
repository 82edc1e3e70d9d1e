"""This package writes headings, paragraphs and tables in HTML, Markdown and LaTeX."""
