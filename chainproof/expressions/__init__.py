"""Formulas: reading them, the functions that they may use, and running them in floats or balls."""
