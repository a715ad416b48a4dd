import math
from fractions import Fraction

import networkx as nx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from chainproof import graphs
from chainproof.graphs.degrees import degree_distribution


def exact_log_chance(values, trials, p):
    hit, scale = Fraction(p).as_integer_ratio()
    ways = sum(math.comb(trials, k) * hit**k * (scale - hit) ** (trials - k) for k in values)
    return math.log(ways) - trials * math.log(scale) if ways else -math.inf


@given(
    st.integers(0, 400), st.integers(-2, 402), st.sampled_from([0, 2**-70, 1 / 64, 0.5, 0.875, 1])
)
@example(3000, 2400, 0.5)
@example(3000, 200, 0.5)
@example(1500, 1499, 1 / 64)
def test_binomial_tails_match_exact_sums(trials, k, p):
    outcomes = range(trials + 1)
    for found, values in (
        (graphs.log_binomial_at_least(k, trials, p), [x for x in outcomes if x >= k]),
        (graphs.log_binomial_at_most(k, trials, p), [x for x in outcomes if x <= k]),
        (
            graphs.log_binomial_outside(k, k + 9.5, trials, p),
            [x for x in outcomes if not k <= x <= k + 9.5],
        ),
    ):
        assert found == pytest.approx(exact_log_chance(values, trials, p), rel=1e-11, abs=1e-10)


def test_a_tiny_p_keeps_its_digits():
    assert graphs.log_binomial_at_most(0, 10**21, 1e-18) == pytest.approx(-1000)


def test_concentration_of_a_star():
    degree = degree_distribution(nx.star_graph(7), p=0.25)
    assert (degree.min, degree.max, degree.expected, degree.z) == (1, 7, 2, 2.5)
    assert degree.log_tails == pytest.approx(
        (exact_log_chance([0, 1], 7, 0.25), 7 * math.log(0.25))
    )


def test_the_fitted_reference_allows_for_repeats():
    degree = degree_distribution([(0, 1, 4), (1, 2, 2)])
    assert (degree.T, degree.p, degree.trials) == (4, 0.5, 8)


def test_fractional_degrees_have_no_binomial_tail():
    assert all(map(math.isnan, degree_distribution([(0, 1, 0.5)]).log_tails))
