import pytest

SMALL_PAPER = '''
"""A small paper."""

import sympy as sp

from chainproof.claims import at_point, claim, definition, monte_carlo
from chainproof.links import y

print("loading")
TERMS = definition("terms", "Terms", "A win is the outcome $1$.")


@claim("even", method="ball-arithmetic", per_link=True, aliases=["eq-1"], depends_on=["terms"])
def even(run):
    """Equals win half of the time."""
    print("checking")
    return at_point(sp.Eq(run.link.density(1) + y, sp.S.Half), {y: 0})


@claim("coin", method="monte-carlo", depends_on=["eq-1"])
def coin(run):
    """A coin is nearly fair."""
    heads = run.rng.binomial(1000, 0.5)
    return monte_carlo(heads, 1000, level=run.level, at_least=0.35, at_most=0.65)


@claim("die-follows", method="monte-carlo", depends_on=["coin"])
def die(run):
    """A die shows six half of the time."""
    return monte_carlo(run.rng.binomial(run.n, 1 / 6), run.n, level=run.level, at_least=0.5)


@claim("die-repaired", method="ball-arithmetic")
def sixth(run):
    """One of six is less than half."""
    return at_point(y < sp.S.Half, {y: sp.Rational(1, 6)})
'''


@pytest.fixture
def small_paper(tmp_path):
    path = tmp_path / "my claims.py"
    path.write_text(SMALL_PAPER)
    return path
