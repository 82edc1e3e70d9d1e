"""Ranked lists that were made elsewhere, from the file to the queries of a split."""
