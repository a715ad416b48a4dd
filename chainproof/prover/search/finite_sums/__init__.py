"""The search for proofs about finite sums, arrays and graphs."""
