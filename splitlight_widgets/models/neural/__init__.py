"""The Keras models. Only the worker process imports the modules that import Keras."""
