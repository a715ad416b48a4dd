import functools
from dataclasses import dataclass

import numpy as np

AGGREGATE = np.mean
WEIGHTS = {"power": 2}


@dataclass
class Cut:
    level: float = 0.1


CUT = Cut()


@functools.cache
def scale():
    return 3


def mean_error(replicate):
    return scale() * AGGREGATE(np.abs(replicate.errors) ** WEIGHTS["power"] > CUT.level)
