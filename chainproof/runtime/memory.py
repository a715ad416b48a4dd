"""Refuse work that cannot fit in memory before any of it is done."""

from chainproof.errors import InputError

# Below this, asking the system costs more than the work.
_ALWAYS_FITS = 2**27


def available_memory() -> int:
    import psutil

    return int(psutil.virtual_memory().available)


def require_memory(size: float, work: str) -> None:
    """Raise unless `size` bytes are free. `work` completes the phrase "... needs about 3 GB"."""
    if size > _ALWAYS_FITS and size > (available := available_memory()):
        raise InputError(
            f"{work} needs about {size / 1e9:.3g} GB of memory, "
            f"and {available / 1e9:.3g} GB is free."
        )
