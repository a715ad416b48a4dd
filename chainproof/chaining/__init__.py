"""The chaining sets B_k and C_k, their schedules, and the finite-n certificate."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
