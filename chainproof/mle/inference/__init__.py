"""Standard errors, bias and intervals."""
