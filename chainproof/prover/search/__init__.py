"""Finds proofs. Nothing here is trusted: whatever it returns goes to the checker."""

from chainproof.prover.search import signs, sums, totals, windows

__all__ = ["signs", "sums", "totals", "windows"]
