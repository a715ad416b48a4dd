"""Read comparisons from files, data frames and graphs, and say how they were read."""
