"""This package puts together a split that was made elsewhere, from its separate parts."""
