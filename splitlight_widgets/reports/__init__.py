"""This package turns an audit into a file to attach to a paper.

Every format is written from one JSON document.
"""
