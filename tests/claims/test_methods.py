import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import sympy as sp
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chainproof import InputError, Status, Verdict, claims
from chainproof.claims.methods.chances import confidence_interval

a, b = sp.symbols("a b", real=True)
n = sp.Symbol("n", positive=True)


@pytest.mark.parametrize(
    ("relation", "value", "status"),
    [
        (1 - sp.exp(-a) >= a / 2, 1, "proved"),
        (1 - sp.exp(-a) >= a / 2, 2, "refuted"),
        (sp.Eq(3 * a, 1), Fraction(1, 3), "proved"),
        (3 * a < 1, Fraction(1, 3), "refuted"),
        (sp.exp(a) > 1 + a, sp.Rational(1, 10**50), "proved"),
        (a > 1, arb(1, 0.1), "undecided"),
        (sp.log(a) < 1, -1, "undecided"),
        (sp.Lt(2, 1, evaluate=False), 0, "refuted"),
        (sp.Integer(2) < 1, 0, "undecided"),
    ],
)
def test_a_relation_at_a_point(relation, value, status):
    assert claims.at_point(relation, {a: value}).status == status


@given(st.fractions(max_denominator=50), st.fractions(max_denominator=50))
def test_points_agree_with_exact_fractions(first, second):
    verdict = claims.at_point(a * a <= b, {a: first, b: second})
    assert verdict.status == ("proved" if first * first <= second else "refuted")


def test_instances_count_informative_cases_and_the_least_margin():
    batches = [{"a": [1, 2, 3], "b": 5}, {"a": [0, 9], "b": [7, 1]}]
    verdict = claims.on_instances(a <= b, batches, given=b > 1, informative=a > 0)
    assert verdict.status == "supported"
    assert [verdict.evidence[key] for key in ("cases", "informative", "least_margin")] == [4, 3, 2]


def test_the_worst_instance_is_the_witness():
    verdict = claims.on_instances(a <= b, {"a": [1.0, 3, 9], "b": 2, "vertex": ["x", "y", "z"]})
    assert verdict.status == "refuted"
    assert (verdict.witness["vertex"], verdict.witness["left side"]) == ("z", 9)


@pytest.mark.parametrize(
    ("relation", "batch", "options", "status"),
    [
        (a <= b, {"a": 0.1 + 0.2, "b": 0.3}, {}, "supported"),
        (a <= b, {"a": 1 + 1e-7, "b": 1.0}, {}, "refuted"),
        (a <= b, {"a": 1 + 1e-7, "b": 1.0}, {"error": {"a": 1e-6}}, "supported"),
        (a < b, {"a": 1, "b": 1}, {}, "refuted"),
        (a <= b, {"a": 1, "b": math.inf}, {}, "vacuous"),
        (a <= b, {"a": math.inf, "b": 1}, {}, "undecided"),
        (sp.Eq(a, b), {"a": [1, 2], "b": [1, 3]}, {}, "refuted"),
        (a <= b, {"a": [1, math.nan], "b": 2}, {}, "undecided"),
        (a <= b, {"a": 1, "b": 2}, {"informative": a > 1}, "vacuous"),
        (a <= b, {"a": 3, "b": 2, "met": False}, {"given": "met"}, "vacuous"),
        (a <= b, [], {}, "vacuous"),
    ],
)
def test_only_a_certain_violation_refutes(relation, batch, options, status):
    assert claims.on_instances(relation, batch, **options).status == status


def test_a_violation_is_not_hidden_behind_larger_rounding_errors():
    batch = {"a": [1e20 + 1e5] * 100 + [2.0], "b": [1e20] * 100 + [1.0]}
    assert claims.on_instances(a <= b, batch).witness["a"] == 2


def test_an_error_bound_for_a_missing_column_is_refused():
    with pytest.raises(InputError, match="no value for"):
        claims.on_instances(a <= b, {"a": 1, "b": 2}, error={"c": 1e-6})


@pytest.mark.parametrize(
    ("method", "first", "second", "status"),
    [
        (claims.tends_to, sp.log(n) ** 9 / n, 0, "proved"),
        (claims.tends_to, (1 + 1 / n) ** n, 1, "refuted"),
        (claims.tends_to, sp.log(sp.log(n)), sp.oo, "proved"),
        (claims.tends_to, sp.sin(n), 0, "undecided"),
        (claims.tends_to, a + 1 / n, 0, "undecided"),
        (claims.big_o, sp.log(n), sp.sqrt(n), "proved"),
        (claims.big_o, sp.exp((n + 1) ** 2), n * sp.exp(n**2), "refuted"),
        (claims.big_o, a * n**2, n, "undecided"),
        (claims.same_order, 3 * n + 1, n, "proved"),
        (claims.same_order, n, n**2, "refuted"),
        (claims.same_order, n**2, n, "refuted"),
    ],
)
def test_asymptotic_comparison(method, first, second, status):
    assert method(first, second, n).status == status


def test_exhaustion_proves_only_a_finite_statement():
    cases = [{"k": k} for k in range(40)]

    def prime(k):
        return sp.isprime(k * k + k + 41)

    assert claims.exhaust(prime, cases, "numbers", complete=True).status == "proved"
    assert claims.exhaust(prime, cases, "numbers", complete=False).status == "supported"
    assert claims.exhaust(prime, [*cases, {"k": 40}], "numbers", complete=True).witness == {"k": 40}
    assert claims.exhaust(lambda k: None, cases, "numbers", complete=True).status == "vacuous"


def test_small_graphs_are_all_there_and_can_be_rebuilt_from_a_witness():
    graphs = list(claims.small_graphs(5))
    assert len(graphs) == 1 + 2 + 6 + 21
    cases = [{"graph": graph} for graph in graphs]
    verdict = claims.exhaust(lambda graph: nx.is_bipartite(graph), cases, "graphs", complete=False)
    assert nx.is_isomorphic(nx.Graph(verdict.witness["graph"]["edges"]), nx.cycle_graph(3))
    assert len(np.unique(claims.proper_subsets(4), axis=0)) == 14


@pytest.mark.parametrize(
    ("bound", "exact", "status"),
    [
        (Fraction(1, 9), False, "proved"),
        (Fraction(1, 50), True, "undecided"),
        (Fraction(1, 200), False, "undecided"),
        (Fraction(1, 200), True, "refuted"),
        (Fraction(2), True, "vacuous"),
    ],
)
def test_union_bound(bound, exact, status):
    assert claims.union_bound([(10, arb("0.01"))], bound, exact=exact).status == status


@given(st.integers(0, 60), st.integers(1, 60))
def test_confidence_intervals_match_scipy(successes, failures):
    trials = successes + failures
    expected = stats.binomtest(successes, trials).proportion_ci(0.999)
    assert confidence_interval(successes, trials, 0.001) == pytest.approx(expected, abs=1e-9)


def test_monte_carlo_keeps_its_level():
    verdicts = [claims.monte_carlo(k, 80, level=0.01, at_least=0.3, at_most=0.3) for k in range(81)]
    refuted = [k for k, verdict in enumerate(verdicts) if verdict.status == "refuted"]
    assert 0.002 < stats.binom.pmf(refuted, 80, 0.3).sum() <= 0.01


def test_too_few_draws_are_vacuous():
    assert claims.monte_carlo(3, 3, level=0.001, at_least=0.5).status == "vacuous"


@given(st.integers(4, 10**14))
def test_the_least_n_is_exact(answer):
    assert claims.least_n(lambda n: n - answer, "").value == answer


@pytest.mark.parametrize(
    ("margin", "text"),
    [
        (lambda n: n, "3"),
        (lambda n: (n - 10) * (n - 1000), "1,000"),
        (lambda n: 1 - (-n).exp() * n**3, "5"),
        (lambda n: n - 1e40, "1e+40"),
        (lambda n: n.log() - 10_000, "10^4343"),
        (lambda n: n.log().log() - 5305, "10^(10^2303.6)"),
        (lambda n: 100 - n, "none found"),
        # It fails from about 10^87 on, where the difference of logs cancels.
        (lambda n: 100 - n * ((n + 1).log() - n.log()) * n.log() / 2, "none found"),
    ],
)
def test_thresholds_of_every_size(margin, text):
    assert str(claims.least_n(margin, "")) == text


def test_parts_give_their_worst_verdict_and_a_small_n_refutes_nothing():
    good, bad = Verdict(Status.PROVED, "Yes."), Verdict(Status.REFUTED, "No.", witness={"k": 1})
    joined = claims.all_of({"first": good, "second": bad})
    assert (joined.status, joined.witness, len(joined.steps)) == ("refuted", {"k": 1}, 2)
    assert claims.for_large_n(bad).status == "undecided"
    assert claims.for_large_n(good).status == "supported"


def test_a_case_that_gives_a_list_is_a_mistake():
    with pytest.raises(InputError, match="not list"):
        claims.exhaust(lambda k: [i > k for i in range(3)], [{"k": 9}], "cases", complete=True)
