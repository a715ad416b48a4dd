"""The findings of Sections 2 to 5, against answers that are reached another way."""

import itertools
import math

import networkx as nx
import pytest
from chainproof_checks.splits import uncrossed_splits
from flint import arb
from scipy.special import expit
from scipy.stats import norm

import chainproof as cp

UNNORMALISED = "density = exp(x*y/2)/(2*cosh(y/2)); outcomes = [-1, 0, 1]"


def outcome_for(result, link):
    return next(outcome for outcome in result.outcomes if outcome.link == link).finding.verdict


def test_condition_1_counts_the_strong_digraphs(paper_run):
    pairs = list(itertools.combinations(range(4), 2))

    def strong(choices):
        total = 0
        for picks in itertools.product(choices, repeat=len(pairs)):
            graph = nx.empty_graph(4, nx.DiGraph)
            graph.add_edges_from(
                p[::step] for p, pick in zip(pairs, picks, strict=True) for step in pick
            )
            total += nx.is_strongly_connected(graph)
        return total

    evidence = outcome_for(paper_run["cond-1"], "davidson:theta=1").evidence
    # A tie is no arc for Condition 1, and an arc both ways for the likelihood.
    assert evidence["informative"] == strong([(), (1,), (-1,), ()])
    assert evidence["with_an_mle"] == strong([(), (1,), (-1,), (1, -1)])


def test_the_union_bound_exceeds_the_exact_chance_of_a_disconnected_graph():
    n, p = 5, 0.8
    pairs = list(itertools.combinations(range(n), 2))
    exact = 0
    for present in itertools.product([0, 1], repeat=len(pairs)):
        graph = nx.empty_graph(n)
        graph.add_edges_from(itertools.compress(pairs, present))
        exact += math.prod(p if edge else 1 - p for edge in present) * (not nx.is_connected(graph))
    bound = float(sum(count * chance for count, chance in uncrossed_splits(n, arb(p))))
    assert exact < bound < 1.05 * exact


def test_the_two_readings_of_C1_differ_by_the_chance_of_a_tie(paper_run):
    witness = outcome_for(paper_run["def-C1"], "rao-kupper:theta=2").witness
    tie = expit(1 + math.log(2)) - expit(1 - math.log(2))
    assert float(witness["chance of a tie"]) == pytest.approx(tie)


def test_assumption_3_fails_in_numbers(paper_run):
    for y in (-2, -1):
        assert f"{norm.pdf(-1, loc=y):.5g} at y = {y}" in paper_run["asm-3"].reason


def test_the_normal_mle_exists_at_the_threshold_with_chance_near_1_over_e(paper_run):
    low, high = paper_run["sec-5-nonexist"].witness["confidence_interval"]
    assert low < 1 / math.e < high


@pytest.mark.parametrize(
    ("id", "link", "verdict"),
    [
        ("asm-3", "bradley-terry", "proved"),
        ("asm-3", "normal:sigma=1", "refuted"),
        ("cond-1", "cdf = 1/2 + atan(y)/pi", "vacuous"),
        ("rem-7", UNNORMALISED, "vacuous"),
        ("rem-7", "thurstone-mosteller", "vacuous"),
        # Its C1 tends to 1, but from above.
        ("rem-3", UNNORMALISED, "vacuous"),
        ("def-C1-repaired", "cdf = 1 - exp(-exp(y))", "vacuous"),
    ],
)
def test_a_users_link_gets_its_own_verdict(id, link, verdict):
    assert cp.verify([id], links=[link])[id].verdict == verdict
