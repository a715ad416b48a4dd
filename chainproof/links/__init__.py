"""A link f(x; y) as one sympy definition, and all that is evaluated from it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
