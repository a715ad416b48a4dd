"""Verify and extend the theory of pairwise comparison models on sparse graphs.

The example in a docstring takes as imported `chainproof as cp`, `numpy as np`, `sympy as sp`, and
the public names of the function's own part, such as `chainproof.graphs`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
