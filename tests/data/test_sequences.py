import math

import numpy as np
import pytest
import sympy as sp

import chainproof as cp
from chainproof import graphs
from chainproof.claims.context import Context
from chainproof.data import at_size, random_graph

N = sp.Symbol("n", integer=True)
CUBED = math.log(2000) ** 3 / 2000


@pytest.mark.parametrize("p", ["log(n)**3/n", "ln(n)^3 / n", sp.log(N) ** 3 / N, CUBED, str(CUBED)])
def test_every_way_to_write_p_has_one_value(p):
    assert at_size(p, 2000, "p") == pytest.approx(CUBED, rel=1e-14)


@pytest.mark.parametrize(
    ("value", "n", "name", "words"),
    [
        ("log(n)^3/n", 30, "p", r"is 1.312 at n = 30. To cap it, write min\(1, log"),
        (-0.5, 30, "p", "between 0 and 1, not -0.5"),
        ("nan", 30, "p", "between 0 and 1"),
        ("log(log(n))", 2, "M", "0 or more, but .* is -0.3665 at n = 2"),
        ("exp(n)", 1000, "radius", "radius must be a finite number"),
        ("c/n", 30, "p", "Unknown symbol 'c'"),
        (sp.Symbol("c") / N, 30, "p", "Unknown symbol 'c'"),
        ("sqrt(20 - n)", 30, "M", "M has no value at n = 30"),
        ("1/n", None, "p", "give n too"),
        ("1/n", 2.5, "p", "n must be a whole number"),
        (True, 30, "p", "a number or a formula in n"),
        ("__import__(n)", 30, "p", "Unknown function"),
    ],
)
def test_a_bad_setting_is_named(value, n, name, words):
    with pytest.raises(cp.InputError, match=words):
        at_size(value, n, name)


def test_a_formula_draws_what_its_value_draws():
    typed = cp.simulate("bradley-terry", n=64, p="2/sqrt(n)", M="n/32")
    plain = cp.simulate("bradley-terry", n=64, p=0.25, M=2)
    assert typed.M == 2
    assert np.array_equal(typed.comparisons.outcome, plain.comparisons.outcome)
    graph = random_graph(64, "2/sqrt(n)")
    assert graph.to_edges() == plain.comparisons.graph.to_edges()
    assert cp.simulate("bradley-terry", graph=graph, M="n/32").M == 2
    assert cp.analyze_graph(graph, p="2/sqrt(n)").degree.p == 0.25
    assert graphs.noise_scale(64, "4*log(n)/n") == pytest.approx(0.5)
    run = Context("any", n=16)
    assert run.fitted_trials(1, typed.link, p="8/n", M="n/8") == run.fitted_trials(
        1, typed.link, p=0.5, M=2
    )
