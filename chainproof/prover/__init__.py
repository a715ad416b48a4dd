"""Signs, limits, extrema and totals: a search for proofs, and the checker that judges them."""
