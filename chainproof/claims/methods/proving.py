"""The prover's methods of checking a claim."""

from chainproof.prover.growth import big_o, same_order, tends_to
from chainproof.prover.points import at_point
from chainproof.prover.relations import implies

__all__ = ["at_point", "big_o", "implies", "same_order", "tends_to"]
