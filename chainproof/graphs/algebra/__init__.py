"""Linear algebra with a graph's Laplacian."""
