"""The claims of Han, Xu and Chen's paper. Each module is a section of the report."""

from chainproof_checks.faults import FAULTS as FAULTS
from chainproof_checks.letters import LETTERS as LETTERS
from chainproof_checks.letters import NOTATION as NOTATION

MAIN = "thm-3.2"
TITLE = "A General Pairwise Comparison Model for Extremely Sparse Networks"
CREDIT = (
    "By Ruijian Han, Yiming Xu and Kani Chen. The text checked is an early version, read by "
    "character recognition, without its figures or supplement. The published paper may differ."
)
