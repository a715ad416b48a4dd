"""What each letter in the report means. A later meaning overrides an earlier one."""

NOTATION = (
    r"There are $n$ subjects, with indices $i$ and $j$ and scores $u$ at most $M$ apart, and a "
    r"pair meets with chance $p$. Subject $i$ has $n_i$ neighbours. "
    r"An outcome $X = x$ has density $f(x; y)$ at a difference $y$ of "
    r"scores, and $\hat u$ is the estimate. $g$ and $g_2$ are the first and second derivatives of "
    r"$\log f$ in $y$. $C_1$ is the largest chance of not losing, $C_2$ bounds $|g|$, $C_3$ and "
    r"$C_4$ bound $|g_2|$ above and below, and $C_5$ is the sub-gaussian norm of $g$; the paper "
    r"writes $C_n^{(1)}$ to $C_n^{(5)}$. $P$ is a probability, $E$ a mean, and $O$ an upper bound "
    r"up to a constant factor. Thresholds of $n$ take $M = 1$."
)
_CHAIN = "thm-3.[23]* eq-3.3* cor-* eq-7* lem-[2-5]* sec-7* sec-4.1*"

LETTERS = {
    "*": {
        "L": r"$L = \log n$.",
        "D": "$D = np$.",
        "e": "$e$ is Euler's number.",
        "theta tau w": r"$\theta$, $\tau$ or $w$ is a parameter of the model.",
        "sigma": r"$\sigma$ is the standard deviation in the Normal model.",
        "Phi": r"$\Phi$ is the standard normal distribution function.",
    },
    "asm-* cond-2 def-C1* rem-[357]* cor-6* lem-1*": {
        "s t": "$s$ or $t$ is a variable of integration.",
        "T": "$T$ is a number that grows, and $T(x)$ the statistic of an exponential family.",
        "h A": "$h$ and $A$ are the weight and the log of the normaliser of that family.",
        "psi": r"$\psi_2$ marks the sub-gaussian norm.",
        "N": "$N(y, 1)$ is the normal law with mean $y$ and variance 1.",
    },
    _CHAIN: {
        "varepsilon": r"$\varepsilon = \sqrt{\log n / np}$.",
        "z": r"$z$ is the relative deviation allowed to a degree, $5 \varepsilon$ unless stated.",
        "r": r"$r = \log n / \log np$.",
        "kappa": r"$\kappa = C_3 / C_4$.",
        "K": r"$K = \lfloor 2r \rfloor$ is the number of steps.",
        "k": "$k$ numbers the steps, or is the index of a sum.",
        "Delta": r"$\Delta$ is the rate claimed for the error.",
        "e": r"$e_i = \hat u_i - u_i$ is the error of subject $i$.",
        "d": r"$d_k$, or $d$, is a threshold: $12 k \varepsilon C_2 / C_4$ in Lemma 5, whose "
        r"last is $d_K = 480 K \kappa \varepsilon C_2 / C_4$.",
        "h": "$h = d_{k+1} - d_k$.",
        "B": "$B_k$, or $B(d_k)$, holds the subjects whose error is within $d_k$ of the largest, "
        "and the set $C_k$ those within $d_k$ of the least.",
        "q": "$q_k$, or $q$, bounds the share of a subject's neighbours that lie in $B_{k+1}$.",
        "S s": "$S$ is a set of $s$ subjects.",
        "N": "$N(S, k)$ holds the subjects within $k$ steps of $S$.",
        "alpha beta": r"$\alpha$ and $\beta$ have the largest and the least error.",
        "l": "$l$ is the log-likelihood.",
        "G": r"$G$ bounds $|\partial_i l(u) - \partial_i l(\hat u)|$.",
        "T": "$T$ is the most times that a pair can meet.",
        "R": "$R = |N(S, 1)|$.",
        "c": "$c$ is a positive constant.",
        "xi": r"$\xi$ lies between a true difference of scores and its estimate.",
        "lambda": r"$\lambda_i$ is an eigenvalue of the normalised Laplacian, and $\bar\lambda_i$ "
        "that of the complete graph.",
        "Omega": r"$\Omega$ is the paper's sign for the same order, from above and from below.",
        "sim": r"$i \sim j$ says that $i$ and $j$ meet, $\#$ counts a set, and $1[\cdot]$ is 1 "
        "where its statement holds, and else 0.",
        "P": "$P$ alone is the chance that an event of the claim fails.",
    },
    "rem-1": {"k": "$k$ is an answer, from 1 to 5."},
    "rem-2": {
        "Phi F G": r"$\Phi$ is any such function, with the values $F$ at $y$ and $G$ further on.",
        "t": "$t = 1 / (1 - F)$.",
    },
    "rem-5*": {"A": "$A$ is the set of outcomes."},
    "sec-2.2-conn": {
        "epsilon delta": r"$\epsilon$ is a positive constant, and $1 - \epsilon = 1/(1 + \delta)$.",
        "T": "$T$ is the most times that a pair can meet.",
        "P mu": r"$P$ is the chance that no subject is isolated, and $\mu$ their mean number.",
        "r": "$r = (1 - p)^{-T}$.",
    },
    "eq-3.1": {"v": "$v$ is a vector of scores."},
    "thm-3.1": {
        "q": "$q = p (1 - C_1)$.",
        "s": "$s$ is the size of the smaller side of a split.",
        "t": "$t = n^{-2}$.",
    },
    "eq-3.3*": {"R": "$R = C_2 C_3 / C_4^2$."},
    "thm-3.3-repaired": {"Z z t": "$Z$ is a centred variable, $z$ its value, and $t$ any number."},
    "sec-4.2-reduce": {"k": "$k$ is an outcome."},
    "sec-7-conn* sec-7-diam": {
        "G": "$G(n, p)$ is the random graph of meetings.",
        "delta": r"$\delta = c - 2$.",
    },
    "eq-7.3 eq-7.4*": {
        "e U": "$e_U$ is the largest distance from the error of a vertex on the boundary of a set "
        "$U$ to the nearest error inside it.",
        "K": r"$\beta$ lies within $K$ steps of $\alpha$, and $[K]$ is $1, \dots, K$.",
    },
    "eq-7.7": {
        "X delta c": r"$X$ is a set of vertices, $\delta X$ its boundary and $X^c$ its complement.",
        "rho": r"$\rho = (\lambda_n - \lambda_2) / (\lambda_n + \lambda_2)$.",
    },
    "eq-7.[89]*": {"a b": "$a_n$ and $b_n$ are any two sequences."},
    "eq-7.10": {"Y mu z": r"$Y$ is binomial with mean $\mu$, and $z$ lies between 0 and 1."},
    "eq-7.1[12] lem-3-follows": {
        "x": "$x$ is a number from 0 to 1.",
        "mu": r"$\mu$ is the mean size of the boundary of $S$.",
    },
    "eq-7.11": {"s": "$s$ is a whole number."},
    "eq-7.13": {"I c": "$I$ and each $I_i$ are any sets, and $I^c$ is the complement of $I$."},
    "eq-7.14 lem-4*": {
        "B": "$B_k$ holds the subjects whose error is within $d_k$ of the largest. "
        "In the steps, $B$ is $B_{k+1}$, and $S$ lies in $B_k$."
    },
    "lem-4": {"R": "$R_0$ is Lemma 3's lower bound on $|N(S, 1)|$."},
    "eq-7.15*": {
        "U V": "$U_j$ and $V_j$ are the chances that $j$'s degree is too high or too low."
    },
    "lem-3-repaired": {
        "R J": r"$R_j$ is the least $|N(S, 1)|$ at size $j$, and $J = \lceil 1/p \rceil$.",
        "U": "$U$ is a set that contains $S$.",
    },
    "lem-2* eq-7.2[2579]* eq-7.30": {
        "g": "In the steps, $g_{i,j,y}$ is $g(X_{ij}; y)$, and $g_{i,j}$ is that at the estimate."
    },
    "eq-7.23": {
        "m": "$f_j$, $f'_j$ and $g_j$ are $f$, its slope and $g$ at the $j$th of $m$ outcomes."
    },
    "eq-7.24": {
        "Q": "$Q_j$ is the chance that component $j$ is too large while the degree is not, and "
        "$P_0$ the chance that (7.15) fails."
    },
    "sec-7-any-T": {"m c": "The pair meets $m$ times, with scores $g_j$ and curvatures $c_j$."},
    "eq-7.29": {"m": "$m$ counts the neighbours of $i$ with a larger error."},
    "eq-7.1[678]-repaired eq-7.20-repaired lem-5-repaired": {
        "b t s": r"$b_k = |B_k|$, and step $k$ starts from $s_k = \lceil t_k \rceil$ members."
    },
}
