"""Ever better compared parts of a data set, chosen without a look at the outcomes."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from chainproof.chaining.overlap import degrees_of
from chainproof.data.comparisons import Comparisons
from chainproof.graphs.connectivity import components
from chainproof.runtime.arrays import Mask


def nested_cores(data: Comparisons) -> Iterator[Mask]:
    """Proper subsets: the largest component, then what is left of it each time that the least
    number of comparisons is doubled."""
    last_size, least = data.n, 0.0
    while len(data.a):
        component = components(data.n, data.a, data.b)
        kept = component == np.bincount(component).argmax()
        if kept.sum() < last_size:
            last_size = kept.sum()
            yield kept
        degrees = degrees_of(data.graph)
        least = 2 * max(least, degrees[kept].min())
        kept = kept & (degrees >= least)
        data = data.take(kept[data.a] & kept[data.b])


def among(data: Comparisons, members: Mask) -> Comparisons:
    """The comparisons between members, with the other subjects left out."""
    rows = data.take(members[data.a] & members[data.b])
    number = (np.cumsum(members) - 1).astype(np.int32)
    subjects = tuple(itertools.compress(data.subjects, members))
    return dataclasses.replace(rows, subjects=subjects, a=number[rows.a], b=number[rows.b])
