"""This package holds the networks. Only a worker imports the modules that import Keras."""
