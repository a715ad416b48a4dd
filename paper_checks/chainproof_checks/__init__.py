"""The claims of Han, Xu and Chen's paper. Each module is a section of the report."""

from chainproof_checks.faults import FAULTS as FAULTS

MAIN = "thm-3.2"
TITLE = "A General Pairwise Comparison Model for Extremely Sparse Networks"
CREDIT = (
    "By Ruijian Han, Yiming Xu and Kani Chen. The text checked is an early version, read by "
    "character recognition, without its figures or supplement. The published paper may differ."
)
NOTATION = (
    r"There are $n$ subjects with scores $u$ at most $M$ apart, and a pair meets with chance $p$. "
    r"An outcome $x$ has density $f(x; y)$ at a difference $y$ of scores. $g$ and $g_2$ are the "
    r"first and second derivatives of $\log f$ in $y$. $C_2$ bounds $|g|$, $C_3$ and $C_4$ bound "
    r"$|g_2|$ above and below, and $C_5$ is the sub-gaussian norm of $g$. $L = \log n$, $D = np$, "
    r"$\varepsilon = \sqrt{L / D}$, $z = 5 \varepsilon$, $r = L / \log D$, $\kappa = C_3 / C_4$ "
    r"and $K = \lfloor 2r \rfloor$. $B_k$ holds the $s$ subjects whose error is within $d_k$ of "
    r"the largest, and $h = d_{k+1} - d_k$. Subject $i$ has $n_i$ neighbours, of which a share "
    r"$q_k$ lies in $B_{k+1}$. $\hat u$ is the estimate, $\Delta$ its rate, and $\alpha$ and "
    r"$\beta$ the subjects with the largest and least error. $A$ is the set of outcomes, $N(U, k)$ "
    r"the subjects within $k$ steps of $U$, and $\lambda_i$ an eigenvalue of the normalised "
    r"Laplacian. Thresholds of $n$ take $M = 1$."
)
