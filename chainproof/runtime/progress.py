"""Progress bars and notices. Both go to standard error."""

import logging
from collections.abc import Iterable
from typing import Any

# The command line prints these notices; a script turns them on with `logging`.
notices = logging.getLogger("chainproof")


def progress(
    items: Iterable[Any] | None, description: str, total: int | None = None, initial: int = 0
) -> Any:
    """A tqdm bar that appears on a terminal once the work has lasted a second."""
    from tqdm import tqdm

    return tqdm(
        items, desc=description, total=total, initial=initial, delay=1, leave=False, disable=None
    )
