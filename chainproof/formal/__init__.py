"""The proof of the repaired Theorem 3.2 in Coq, and the means to have Coq check it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
