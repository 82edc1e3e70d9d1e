"""This package filters and rearranges a log before it is split."""
