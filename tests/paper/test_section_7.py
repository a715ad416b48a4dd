import math
from fractions import Fraction

import mpmath
import networkx as nx
import pytest
import sympy as sp
from chainproof_checks.section_7_3_lemma_2 import overlap_inside_spread
from hypothesis import assume, given
from hypothesis import strategies as st

import chainproof as cp
from chainproof.claims import Context
from chainproof.claims.checking import Checker, Settings
from chainproof.claims.paper import as_paper

PAPER = as_paper()
CAUCHY = "cdf=1/2 + atan(y)/pi"
ON_DRAWS = ["lem-2", "lem-3", "lem-4", "lem-5", "thm-3.2", "eq-7.22"]


def outcome(id, link="bradley-terry", paper=PAPER, **settings):
    checker = Checker(paper, Settings(links=(link,), **settings))
    return checker.run(*checker.tasks(paper[id]))


def test_lemma_2_is_tested_where_it_could_fail_and_is_trivial_as_printed():
    verdict = outcome("lem-2").finding.verdict
    assert (verdict.status, verdict.evidence["on instances"]) == ("proved", "supported")
    assert verdict.evidence["informative"] > 10_000
    assert verdict.evidence["literal check"]["verdict"] == "vacuous"
    assert verdict.evidence["literal check"]["size of B_1"] == 2000
    assert "trivial" in verdict.reason


@pytest.mark.parametrize("link", ["bradley-terry", "davidson:theta=1", "normal:sigma=1"])
@pytest.mark.parametrize("seed", [0, 1])
def test_lemma_2_is_refuted_without_its_score_term(link, seed):
    run = Context("lem-2", seed=seed, given_link=cp.as_link(link))
    verdict = overlap_inside_spread(run, noise=sp.S.Zero)
    assert verdict.status == "refuted"
    case = verdict.witness
    rise = case["C4"] * case["h"]
    assert case["share"] < rise / (case["C3"] * case["d"] + rise)
    assert case["share"] >= (rise - case["G"] / case["n_i"]) / (case["C3"] * case["d"] + rise)


@pytest.mark.parametrize("id", ["lem-2", "lem-4", "lem-5", "eq-7.23", "thm-3.2-repaired"])
def test_a_link_that_is_not_log_concave_is_outside_the_premises(id):
    assert outcome(id, CAUCHY).verdict == "vacuous"


@pytest.mark.parametrize("id", ["thm-3.2", "thm-3.2-repaired", "eq-7.24", "eq-7.5"])
def test_an_unbounded_score_makes_the_theorem_say_nothing(id):
    found = outcome(id, "normal:sigma=1")
    assert found.verdict == "vacuous"
    assert "C2" in found.finding.verdict.reason


@pytest.mark.parametrize("n", [10, 40, 300])
def test_a_small_n_refutes_nothing(n):
    checker = Checker(PAPER, Settings(links=("bradley-terry",), n=n))
    verdicts = {checker.run(*checker.tasks(PAPER[id])).verdict for id in ON_DRAWS}
    assert verdicts <= {"proved", "vacuous"}


def test_the_slack_rows_multiply_to_the_whole_loss():
    *steps, whole = outcome("thm-3.2").finding.slack
    assert math.prod(row.ratio for row in steps) == pytest.approx(whole.ratio)
    assert whole.bound == pytest.approx(4188, abs=1)
    assert max(steps, key=lambda row: row.ratio).ratio == pytest.approx(95.2, abs=0.1)


def last_threshold(log_n, log_degree):
    """d_K for Bradley-Terry at M = 1, from the closed forms of its constants."""
    C2, C3, C4 = 1 / (1 + mpmath.exp(-1)), 0.25, 1 / (2 + 2 * mpmath.cosh(2))
    noise = mpmath.exp((mpmath.log(log_n) - log_degree) / 2)
    return 480 * mpmath.floor(2 * log_n / log_degree) * C2 * C3 / C4**2 * noise


def test_the_sizes_from_which_the_chain_fits_its_window():
    finding = outcome("eq-7.5").finding
    complete, half, _, sparse = finding.holds_from_n
    assert finding.bites_from_n.n == complete.n
    for found, p in ((complete, 1), (half, 0.5)):
        before, after = (mpmath.log(found.n * factor) for factor in (1 - 1e-6, 1 + 1e-6))
        assert last_threshold(before, before + math.log(p)) > 1
        assert last_threshold(after, after + math.log(p)) < 1
    before, after = (mpmath.exp(sparse.log_log_n + step) for step in (-1, 1))
    assert last_threshold(before, 3 * mpmath.log(before)) > 1
    assert last_threshold(after, 3 * mpmath.log(after)) < 1


@given(
    digits=st.integers(8, 300),
    density=st.sampled_from([1, 0.999, 0.6, 0.01]) | st.none(),
    power=st.floats(0.02, 1),
    kappa=st.sampled_from([1, 2, 50]),
)
def test_the_repaired_steps_reach_half_of_the_subjects(digits, density, power, kappa):
    """Run the repaired Lemma 4 on whole numbers, apart from the symbolic induction."""
    n = 10**digits
    p = Fraction(density or float(n) ** (power - 1))
    D, r = n * p, math.log(n) / math.log(max(n * p, 2))
    eps = math.sqrt(math.log(n) / D)
    assume(100 * kappa * r * eps <= 1)
    z, q, size = Fraction(5 * eps), Fraction(1 / (4 * kappa * r)), 1
    for _ in range(math.floor(2 * r + 1e-12) - 1):
        s = min(size, math.ceil(1 / (p * math.isqrt(int(D)))))
        size = math.ceil((q - 2 * z - (s - 1) * p) * s * D)
    s = math.ceil(1 / p)
    assert size >= s
    assert Fraction(3, 5) * n - (1 + z) * s * D / 40 > Fraction(n, 2)


def test_line_2_of_the_induction_step_fails_with_the_lemmas_own_constants():
    with mpmath.workdps(50):
        r, D = mpmath.mpf(1000), mpmath.mpf(1000) ** 4
        n, s = D**r, D ** (r - 1.5)
        p, z, q = D / n, 5 * mpmath.sqrt(mpmath.log(n) / D), 1 / (40 * r)
        first = (1 - z) * (1 - s * p) * s * D - (1 - q) * (1 + z) * s * D
        second = (q - 2 * z) * s * D - s * mpmath.sqrt(n * p**3)
        third = (q - 2 * z) * s * D - s * mpmath.sqrt(D)
        assert third <= first < second
    assert outcome("eq-7.20").verdict == "refuted"


def test_the_garbled_noise_term_fails_at_values_that_the_proof_allows():
    witness = outcome("eq-7.30-combine").finding.verdict.witness
    k, kappa, q, root = (Fraction(witness[name]) for name in ("k", "kappa", "q", "sqrt(n_i)"))
    assert min(k, kappa) >= 1
    # In units of C2 eps, Lemma 5 has C4 h = 12 and C3 d_k = 12 kappa k.
    assert 12 * (1 - q) < 5 + 12 * kappa * k * q
    assert q <= (12 - 5 / root) / (12 * kappa * k + 12)


def test_the_mean_score_is_zero_for_every_value_of_a_free_parameter():
    assert outcome("eq-7.23", "davidson").verdict == "proved"


def test_the_repaired_theorem_rests_on_nothing_refuted(paper_run):
    assert paper_run["thm-3.2-repaired"].rests_on_refuted == ()
    used = nx.ancestors(PAPER.graph, "thm-3.2-repaired")
    assert {f"lem-{number}-repaired" for number in range(2, 6)} <= used
