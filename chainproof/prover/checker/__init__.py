"""The trusted part of the prover. It imports nothing from the search."""

from chainproof.prover.checker import logic_rules, sign_rules, total_rules, window_rules

__all__ = ["logic_rules", "sign_rules", "total_rules", "window_rules"]
