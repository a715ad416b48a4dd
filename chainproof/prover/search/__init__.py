"""Finds proofs. Nothing here is trusted: whatever it returns goes to the checker."""

from chainproof.prover.search import signs, totals, windows
from chainproof.prover.search.finite_sums import sums

__all__ = ["signs", "sums", "totals", "windows"]
