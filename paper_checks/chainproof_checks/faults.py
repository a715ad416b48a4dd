"""The causes behind the refuted claims. Within a severity, the one that matters most is first."""

from chainproof.claims import Fault

FAULTS = (
    Fault(
        "(7.17) needs one more step of growth",
        "substantive",
        ["eq-7.17-follows", "lem-5-follows"],
        quote=r"“(7.17) follows from (7.16) with $k = K(n, p_n) - 2$ and the inclusion "
        r"$B_k \subset B_{k+1}$.”",
        why=r"The inclusion gives only $(np)^{(K-2)/2}$ members, and rounding $K$ down can leave "
        r"that short of $1/p$ by a factor of up to $\sqrt{np}$.",
        repair=r"Apply Lemma 4 once more, from $B_{K-2}$ to $B_{K-1}$.",
    ),
    Fault(
        "Assumption 3 excludes the paper's Normal and ordinal models",
        "substantive",
        ["asm-3", "rem-7", "sec-4.2-valid", "rem-8", "cor-6-follows"],
        quote=r"“For $x < 0$, $f(x; y)$ is decreasing with respect to $y$.”",
        repair="Ask only that the chance of a loss decreases.",
    ),
    Fault(
        "Corollary 3 does not follow from Theorem 3.2",
        "substantive",
        ["cor-3-follows"],
        quote=r"“According to Theorem 3.2, we have the following: […] $\Delta_n = M_n e^{M_n^2} "
        r"\sqrt{\frac{\log n}{np_n} \frac{\log n}{\log np_n}}$”",
        repair=r"Use the factor $e^{M^2 + 2M} / M$.",
    ),
    Fault(
        "$C^{(1)}$ counts ties, and its description does not",
        "minor",
        ["def-C1"],
        quote=r"“$C_n^{(1)} := \max_{i,j} P(i \text{ defeats } j) "
        r"= \int_{[0,\infty)} f(x; M_n) dx$”",
        repair="Describe it as the largest chance of a win or a tie.",
    ),
    Fault(
        "Remark 5 needs a closed set of outcomes",
        "minor",
        ["rem-5"],
        quote=r"“When $A$ is bounded, […] if both $g(x; y)$ and $g_2(x; y)$ are continuous "
        r"functions […] one can deduce that […] $C_n^{(4)} > 0$”",
        why="Every set of outcomes that the paper lists is closed, so its models are unharmed.",
        repair="Ask that the set of outcomes be closed and bounded.",
    ),
    Fault(
        r"The Normal MLE often exists at $p = \log n / n$",
        "minor",
        ["sec-5-nonexist"],
        quote=r"“For the case $p_n = n^{-1}(\log n)$, the MLE does not exist and therefore is not "
        "presented.”",
        repair="Say it of Davidson's model alone.",
    ),
    Fault(
        "The sum in (7.4) omits its first step",
        "minor",
        ["eq-7.4"],
        quote=r"“$\max_i (\hat u_i - u_i) - \min_i (\hat u_i - u_i) \le "
        r"\sum_{k \in [K]} e_{N(\{\alpha\}, k)}$”",
        why="The sum only motivates the method. The proof does not use it.",
        repair="Start the sum at $k = 0$.",
    ),
    Fault(
        "(7.8) and (7.9) hold on one side only",
        "minor",
        ["eq-7.8", "eq-7.9"],
        quote=r"“$a_n = \Omega(b_n)$ if $a_n \lesssim b_n$ and $b_n \lesssim a_n$ […] "
        r"$\max_{i \ge 2} |\lambda_i - \bar\lambda_i| = \Omega(\sqrt{\frac{\log n}{np_n}})$”",
        why=r"Likewise one subject has about $np$ neighbours, more than the order in (7.9). Both "
        "estimates only motivate Lemma 3.",
        repair="Read (7.8) as an upper bound and (7.9) as a lower one.",
    ),
    Fault(
        "The root in (3.3) is too long; if meant, the rate is unproved",
        "misprint",
        ["eq-3.3", "eq-7.5", "eq-7.2-follows", "eq-7.16-follows", "thm-3.2-follows"],
        quote=r"“$\Delta_n := \frac{C_n^{(2)} C_n^{(3)}}{(C_n^{(4)})^2} "
        r"\sqrt{\frac{\log n}{np_n} \frac{\log n}{\log np_n}} \to 0$”",
        repair=r"End the root early: $\sqrt{\log n / np} \cdot \log n / \log np$.",
    ),
    Fault(
        "(4.6) can hold only if $M$ tends to 0",
        "misprint",
        ["eq-4.6"],
        quote=r"“$M_n e^{M_n} \frac{\log n}{\log np_n} \to 0$”",
        why=r"Section 5 simulates this model with $M \ge 1$, which (4.6) would exclude.",
        repair=r"Ask that $(1 + M) e^{M^2 / 2\sigma^2} \log n / np \to 0$, which is (3.2).",
    ),
    Fault(
        "A bracket in (7.20) closes too early",
        "misprint",
        ["eq-7.20"],
        quote=r"“$\ge (np_n)^{\frac{k+1}{2}} (q_{n,k} (np_n)^{\frac12} - 2 z_n (np_n)^{\frac12}) "
        r"- (np_n)^{\frac{k}{2}} (np_n^3)^{\frac12}$”",
        why="The next line is right, so the argument is unharmed.",
        repair="Close the bracket after the last term.",
    ),
    Fault(
        "A sign in (7.29) is reversed",
        "misprint",
        ["eq-7.29"],
        quote=r"“$\ge 5 C_n^{(2)} \sqrt{np_n \log n} + C_n^{(3)} d_k q_{n,k} n_i$”",
        why="The argument goes on with the right sign.",
        repair=r"Read $\le$ for $\ge$.",
    ),
    Fault(
        "The noise term after (7.30) is garbled",
        "misprint",
        ["eq-7.30-combine"],
        quote=r"“$q_{n,k} > \frac{C_n^{(4)} (d_{k+1} - d_k) - 5 C_n^{(2)} "
        r"\sqrt{\log n / np_n / n_i}}{C_n^{(3)} d_k + C_n^{(4)} (d_{k+1} - d_k)}$”",
        why="The next line is right, so the argument is unharmed.",
        repair=r"Read $5 C_2 \sqrt{np \log n} / n_i$.",
    ),
)
