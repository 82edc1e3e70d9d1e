"""A split that was made elsewhere, from its separate parts."""
