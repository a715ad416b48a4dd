"""Comparisons: held in arrays, read from files, or drawn at random."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
