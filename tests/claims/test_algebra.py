import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from chainproof import InputError
from chainproof.claims import implies

a, b, c = sp.symbols("a b c", positive=True)
w = sp.Symbol("w", nonnegative=True)
x = sp.Symbol("x", real=True)
k = sp.Symbol("k", integer=True, positive=True)
TINY = sp.Rational(1, 10**30)


@pytest.mark.parametrize(
    ("premises", "conclusion", "verdict"),
    [
        ([a <= b], (a + 1) / (b + 1) >= a / b, "proved"),
        ([a <= b], (a + 1) / (b + 1) > a / b, "refuted"),
        ([a < b], (a + 1) / (b + 1) > a / b, "proved"),
        ([a <= 1], a * w <= w, "proved"),
        ([a < 1], a * w < w, "refuted"),
        ([x >= -1, x <= 1], x**2 <= 1, "proved"),
        ([x <= 1], x**2 <= 1, "refuted"),
        ([a > b], c / (b - a) < 0, "proved"),
        ([c / (b - a) < 0], a < b, "refuted"),
        ([], sp.Eq((a + b) ** 2, a**2 + 2 * a * b + b**2), "proved"),
        ([], sp.Eq((a + b) ** 2, a**2 + b**2), "refuted"),
        ([a < b, b < a], c > 1, "vacuous"),
        ([a > 1], sp.exp(a) > 2, "proved"),
        ([a >= b**2], sp.sqrt(a) > b, "refuted"),
        ([sp.sin(a) < 0], a > sp.pi, "proved"),
        ([], a**2 + b**2 >= 2 * a * b, "proved"),
    ],
)
def test_known_implications(premises, conclusion, verdict):
    assert implies(premises, conclusion).status == verdict


def test_a_failure_too_small_for_floats_is_never_proved():
    assert implies([a <= 1 + TINY], a <= 1).status != "proved"
    assert implies([a <= 1 + TINY, b <= 1], a * b + TINY**2 <= 1 + TINY).status != "proved"


def test_a_witness_respects_the_symbols_assumptions():
    assert implies([k < 2], k <= 1).status != "refuted"


@settings(max_examples=25)
@given(st.integers(1, 9), st.integers(1, 9), st.integers(-3, 3))
def test_a_product_is_bounded_by_the_product_of_bounds_and_no_less(most_a, most_b, margin):
    premises, conclusion = (
        [a <= most_a, b <= most_b],
        sp.Le(a * b, most_a * most_b + margin, evaluate=False),
    )
    verdict = implies(premises, conclusion)
    assert verdict.status == ("proved" if margin >= 0 else "refuted")
    if verdict.witness:
        point = {a: sp.Rational(verdict.witness["a"]), b: sp.Rational(verdict.witness["b"])}
        assert all(premise.subs(point) for premise in premises)
        assert not conclusion.subs(point)


@pytest.mark.parametrize("conclusion", [a > 0.1, a + b, "a > b", None])
def test_what_is_not_an_exact_relation_is_refused(conclusion):
    with pytest.raises(InputError):
        implies([], conclusion)
