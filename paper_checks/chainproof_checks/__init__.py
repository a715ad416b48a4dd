"""The claims of Han, Xu and Chen's paper. Each module is a section of the report."""

TITLE = "A General Pairwise Comparison Model for Extremely Sparse Networks"
CREDIT = (
    "By Ruijian Han, Yiming Xu and Kani Chen. The text checked is an early version, read by "
    "character recognition, without its figures or supplement. The published paper may differ."
)
NOTATION = (
    r"In computed results, L is $\log n$, D is $np$, eps is $\varepsilon = \sqrt{L / D}$, "
    r"r is $L / \log D$ and kappa is $\kappa = C_3 / C_4$."
)
