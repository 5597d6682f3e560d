"""Random calls of single ops, and the means to run them here and in TensorFlow."""
