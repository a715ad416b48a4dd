import pytest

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
