"""This package reads the scores that a paper claims, and works out what follows from them alone."""
