import math

import pytest

from chainproof.claims import Threshold
from chainproof.claims.wording import as_text


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (r"The constant $C^{(1)}$", "The constant C^(1)"),
        (r"$d_{k+1} \le \frac{C_2 h}{1 + n}$", "d_(k + 1) ≤ ((C_2 h)/(1 + n))"),
        (r"$\varepsilon = \sqrt{\log n / np}$", "ε = sqrt(log n/np)"),
        (r"$f(x;y) = f(-x;-y)$", "f(x; y) = f(−x; −y)"),
        (r"$|B_k| > |\hat u_i|$", "|B_k| > |û_i|"),
        ("$e^{2M} + e^{20}$", "e^(2M) + e^20"),
        ("From $5 to $6.", "From $5 to $6."),
    ],
)
def test_mathematics_in_a_terminal(words, text):
    assert as_text(words) == text


@pytest.mark.parametrize(
    "formula", [r"\binom{n}{2}", r"\sqrt[3]{r}", r"\begin{pmatrix}1&2\end{pmatrix}"]
)
def test_a_formula_that_would_mislead_on_one_line_stays_as_typed(formula):
    assert as_text(f"${formula}$") == formula


@pytest.mark.parametrize(("n", "shown"), [(5_690_157_235, "5.7e+09"), (90_024_825, "9.01e+07")])
def test_the_size_from_which_a_condition_holds_is_rounded_up(n, shown):
    assert str(Threshold("", "", math.log(math.log(n)), n)) == shown
