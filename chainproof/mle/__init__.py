"""The maximum-likelihood fit: existence, solver, uncertainty and model choice."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
