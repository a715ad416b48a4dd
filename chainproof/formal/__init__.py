"""The proof of the repaired Theorem 3.2 in Coq, and the means to have Coq check it."""
