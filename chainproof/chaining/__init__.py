"""The chaining sets B_k and C_k, and bounds on the errors at a finite n, after and before data."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
