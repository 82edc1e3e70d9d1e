"""This package draws charts and writes tables and documents. It knows nothing of logs or models."""
