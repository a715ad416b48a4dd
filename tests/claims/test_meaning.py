"""Each verdict means what the manual says, and a mistake in a claim gets a message."""

import numpy as np
import pytest
import sympy as sp
from flint import arb
from scipy import sparse, stats

import chainproof as cp
from chainproof import Status, Verdict, claims
from chainproof.symbolic import prove

n, x = sp.symbols("n x", positive=True)
SIZES = [100, 400, 1600, 6400]


def stub(id, status, **options):
    def check(run):
        """A statement."""
        found = status[run.link.name] if isinstance(status, dict) else status
        return Verdict(Status(found), "Because.", witness={"x": 1})

    return cp.claim(id, method="symbolic", **options)(check)


@pytest.mark.parametrize("premise", ["supported", "vacuous", "undecided", "refuted"])
def test_nothing_is_proved_above_an_unproved_premise(premise):
    paper = [
        stub("base", premise),
        claims.definition("terms", "Terms", "Words.", depends_on=["base"]),
        stub("lemma", "proved", depends_on=["terms"]),
        stub("lemma-follows", "proved", depends_on=["base"]),
        stub("theorem", "proved", depends_on=["lemma-follows"]),
    ]
    run = cp.verify(claims=paper)
    assert [result.verdict for result in run] == [premise, None, "undecided", "proved", "undecided"]
    assert "base" in cp.verify("theorem", claims=paper)["theorem"].reason


def test_a_premise_counts_link_by_link():
    names = [cp.as_link(spec).name for spec in ("bradley-terry", "normal:sigma=1")]
    both = ["bradley-terry", "normal:sigma=1"]
    paper = [
        stub("base", dict(zip(names, ["proved", "refuted"], strict=True)), links=both),
        stub("each", "proved", depends_on=["base"], links=both),
        stub("one", "proved", depends_on=["base"], links=both[:1]),
        stub("logit", "proved", links=both[:1]),
        stub("wider", "proved", depends_on=["logit"], links=both),
    ]
    run = cp.verify(claims=paper)
    assert [outcome.verdict for outcome in run["each"].outcomes] == ["proved", "undecided"]
    assert [outcome.verdict for outcome in run["wider"].outcomes] == ["proved", "undecided"]
    assert run["one"].verdict == "undecided"


def test_a_textbook_fact_shows_on_all_that_rests_on_it():
    def tail(textbook):
        return prove(x <= 1, given=[textbook.chernoff_below(x, n, n / 2)])

    def check(run):
        """A chance is at most 1."""
        return run.proof(tail)

    first, again = (cp.claim(id, method="symbolic")(check) for id in ("first", "again"))
    run = cp.verify(claims=[first, again, stub("later", "proved", depends_on=["again"])])
    assert [(c["verdict"], c["assumes"]) for c in run.to_dict()["claims"]] == [
        ("proved", ["chernoff"])
    ] * 3


@pytest.mark.parametrize(("trials", "p"), [(10, 0.5), (200, 0.03), (1000, 0.9)])
def test_the_textbook_tails_hold_for_exact_binomials(trials, p):
    book, mean = claims.Textbook(), sp.Rational(str(p)) * trials
    for count in np.linspace(0, trials, 11).astype(int).tolist():
        below, above = stats.binom.cdf(count, trials, p), stats.binom.sf(count - 1, trials, p)
        far = 2 * stats.binom.sf(count - 1, trials, 0.5)
        assert book.chernoff_below(x, mean, mean - count).subs(x, below)
        assert book.chernoff_above(x, mean, count - mean).subs(x, above)
        # A fair walk of so many steps.
        assert book.hoeffding(x, trials, 1, 2 * count - trials).subs(x, far)


def test_prose_proves_nothing_and_refutes_nothing():
    for status in ("proved", "supported", "refuted"):
        piece = Verdict(Status(status), "Because.", witness={"x": 1})
        assert claims.in_prose({"piece": piece}, "words.").status == "undecided"


@pytest.mark.parametrize(
    ("successes", "trials", "least", "verdict"),
    [
        (7, 10, 0.95, "undecided"),
        (4, 30, 0.5, "refuted"),
        (12, 30, 0.5, "undecided"),
        (148, 148, 0.95, "undecided"),
        (149, 149, 0.95, "supported"),
    ],
)
def test_support_needs_evidence(successes, trials, least, verdict):
    assert claims.monte_carlo(successes, trials, level=0.001, at_least=least).status == verdict


def test_a_chance_too_near_1_says_how_far_the_draws_reach():
    verdict = claims.monte_carlo(100, 100, level=0.001, at_least=0.95)
    # 0.95^149 is the first power below 0.0005.
    assert verdict.status == "undecided" and "0.9268" in verdict.reason and "149" in verdict.reason


def largest_normal(size, rng):
    return abs(rng.normal(size=size)).max()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("power", "verdict"),
    [(0, "supported"), (sp.Rational(1, 4), "supported"), (sp.Rational(-1, 4), "refuted")],
)
def test_a_rate_that_is_wrong_by_a_fourth_root_is_seen(seed, power, verdict):
    rate, rng = sp.sqrt(sp.log(n)) * n**power, np.random.default_rng(seed)
    found = claims.grows_at_most(largest_normal, rate, SIZES, rng=rng, level=1e-4)
    low, high = found.evidence["slope_interval"]
    assert found.status == verdict
    assert low - 0.03 < -power < high + 0.03


def test_the_implied_constant_of_a_known_mean():
    found = claims.grows_at_most(
        lambda size, rng: rng.gamma(size, 3), n, SIZES, rng=np.random.default_rng(0), level=1e-3
    )
    assert found.evidence["constant"] == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize(
    "ratio",
    [lambda size: 1 - 9 / size**0.5, lambda size: 3000 / size + (size / 1000) ** 0.5],
    ids=["settles late", "falls and then grows"],
)
def test_a_ratio_that_changes_its_way_is_undecided(ratio):
    rng, sizes = np.random.default_rng(0), [*SIZES, 25_600]
    found = claims.grows_at_most(lambda size, _: ratio(size), sp.S.One, sizes, rng=rng, level=0.01)
    assert found.status == "undecided"


def test_the_order_of_matrices_and_its_best_factor():
    # The Laplacian of a path on three vertices has the eigenvalues 0, 1 and 3.
    path = np.array([[1.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
    centring = np.eye(3) - 1 / 3
    holds = claims.in_matrix_order([(sparse.csr_array(path), centring / 2)])
    assert holds.status == "supported"
    assert holds.evidence["best_factor"] == pytest.approx(2)
    assert claims.in_matrix_order([(path, centring)]).status == "supported"
    fails = claims.in_matrix_order([(path, centring), (path, 1.000001 * centring)])
    vector = np.array(fails.witness["vector"])
    assert (
        fails.witness["pair"] == 1
        and vector @ path @ vector < 1.000001 * vector @ centring @ vector
    )
    for large in (1e10, 1e13):
        assert (
            claims.in_matrix_order([(np.diag([large, 1]), np.diag([1, 1.001]))]).status == "refuted"
        )
    pairs = [(10 * np.eye(2), np.eye(2)), (np.eye(2), np.diag([1, 0]))]
    assert claims.in_matrix_order(pairs).evidence["best_factor"] == pytest.approx(1)
    assert claims.in_matrix_order([(0 * path, 0 * path)]).status == "vacuous"


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda run: claims.on_instances(x <= n, {"x": [1]}), "no value for n. They give x"),
        (lambda run: claims.on_instances(x <= n, {"x": [1, 2], "n": [1, 2, 3]}), "do not fit"),
        (lambda run: claims.on_instances(x <= n, [3]), "dictionary of arrays"),
        (lambda run: claims.on_instances(x <= n, {"x": "a", "n": 1}), "text for x"),
        (lambda run: claims.in_matrix_order([np.eye(2)]), "pairs of matrices"),
        (lambda run: claims.in_matrix_order([(np.tri(2), np.eye(2))]), "not symmetric"),
        (lambda run: claims.grows_at_most(max, n * x, SIZES, rng=run.rng, level=0.1), "one symbol"),
        (lambda run: claims.grows_at_most(max, n, [5, 5, 9], rng=run.rng, level=0.1), "three"),
        (lambda run: claims.monte_carlo(1, 2, level=run.level), "method='monte-carlo'"),
        (lambda run: claims.monte_carlo(0.95, 100, level=0.1), "impossible"),
        (lambda run: claims.monte_carlo(95, 100, level=0.1, at_least=95), "No chance"),
        (lambda run: claims.in_matrix_order([(1j * np.eye(2), np.eye(2))]), "real numbers"),
        (lambda run: claims.all_of({"part": True}), "their verdicts"),
        (lambda run: run.textbook.cite("chernof"), "chernoff"),
        (lambda run: True, "returns a Verdict"),
    ],
)
def test_a_mistake_in_a_claim_gets_a_message(mistake, words):
    def check(run):
        """A statement."""
        return mistake(run)

    paper = cp.claim("slip", method="instances", links=["bradley-terry"])(check)
    error = cp.verify(claims=paper).errors["slip"]
    assert words in error and "Error" not in error


def test_sizes_from_numpy_do_not_overflow():
    sizes, rng = np.array([1000, 10_000, 100_000]), np.random.default_rng(0)
    found = claims.grows_at_most(lambda size, _: size**5, n**4, sizes, rng=rng, level=0.01)
    assert found.evidence["slope"] == pytest.approx(1)


def test_a_premise_is_named_by_its_id():
    with pytest.raises(cp.InputError, match="depends_on"):
        stub("later", "proved", depends_on=[stub("first", "proved")])


def test_a_chance_as_small_as_a_chernoff_bound_is_out_of_reach():
    assert "over 10^15" in claims.monte_carlo(0, 100, level=0.001, at_most=np.exp(-720)).reason


def test_arguments_may_be_written_as_they_are_for_the_prover():
    assert claims.on_instances(x**2 >= x, {"x": [0.5, 2]}, given=[x >= 1]).status == "supported"
    assert (
        claims.union_bound([(10, arb(1) / 100)], sp.Rational(1, 5), exact=True).status == "proved"
    )
    with pytest.raises(cp.InputError, match="dictionary"):
        claims.exhaust(bool, claims.small_graphs(3), "graphs", complete=True)


u, v = sp.symbols("u v", real=True)


@pytest.mark.parametrize(
    ("relation", "cases", "given"),
    [
        (u <= 1 / v, {"u": [50.0, 0.5], "v": [1.0, 0.5]}, v <= 1),
        (u + v <= 0, {"u": [5.0], "v": [5.0]}, sp.Eq(u, v)),
        (sp.erfinv(u) <= -5, {"u": [0.2]}, None),
        (sp.sqrt(1 - u) >= 5, {"u": [1.0]}, None),
        (u < v - 1, {"u": [4.0], "v": [5.0]}, None),
        (sp.exp(-u / 2) <= sp.exp(-u), {"u": [2000, 12_000]}, None),
        (u <= v, {"u": [2**60 + 1], "v": [2**60]}, None),
        (u <= 1, {"u": [9.0] * 25 + [5.0], "v": [1.0] * 25 + [0.5]}, v <= 1),
    ],
)
def test_a_plain_violation_is_never_support(relation, cases, given):
    assert claims.on_instances(relation, cases, given=given).status in ("undecided", "refuted")


def test_cases_must_meet_what_their_symbols_assume():
    assert claims.on_instances(x >= 5, {"x": [0.0, 6.0]}).evidence["cases"] == 1
    assert claims.on_instances(x <= 5, {"x": [-1.0, -2.0]}).status == "vacuous"


def test_draws_that_agree_by_chance_do_not_settle_a_rate():
    def verdicts(chance, rate):
        def statistic(size, rng):
            return rng.random() < chance(size)

        rngs = map(np.random.default_rng, range(60))
        sizes = [100, 150, 200]
        return {
            claims.grows_at_most(statistic, rate, sizes, rng=r, level=1e-3).status for r in rngs
        }

    assert "refuted" not in verdicts(lambda size: (100 / size) ** 0.25, 1 / sp.root(n, 4))
    assert "supported" not in verdicts(lambda size: (size / 200) ** 0.25, sp.S.One)


def test_a_union_bound_needs_events_and_chances():
    assert claims.union_bound([], arb("0.01"), exact=True).status == "vacuous"
    with pytest.raises(cp.ChainproofError, match="negative"):
        claims.union_bound([(10, arb(-3))], arb("0.01"), exact=True)


def test_a_sample_proves_nothing_and_a_borrowed_check_brings_its_premises():
    lemma, corollary = stub("lemma", "refuted"), stub("corollary", "proved", depends_on=["lemma"])

    def borrowing(run):
        """A statement."""
        return corollary(run)

    def sampling(run):
        """A standard normal is below 9."""
        return claims.at_point(u < 9, {u: run.rng.normal()})

    def miscounting(run):
        """A statement."""
        return claims.Finding(Verdict(Status.SUPPORTED, "Because."), bites_from_n=100)

    def quoting(run):
        """What a sample showed."""
        return own[1](run)

    checks = {"bare": borrowing, "sampled": sampling, "sized": miscounting, "quoted": quoting}
    methods = {"sampled": "monte-carlo"}
    own = [cp.claim(id, method=methods.get(id, "symbolic"))(f) for id, f in checks.items()]
    run = cp.verify(claims=[lemma, corollary, *own])
    assert [run[id].verdict for id in checks] == ["error", "supported", "error", "supported"]
    assert "rests on lemma" in run["bare"].reason
    assert "Threshold" in run["sized"].reason


def test_a_premise_that_python_has_settled_refutes_nothing():
    assert claims.on_instances(u <= 1, {"u": [2]}, given=u != 2).status == "undecided"


def test_a_rounded_constant_refutes_nothing():
    assert claims.on_instances(u <= 0.7 * v, {"u": [63], "v": [90]}).status == "supported"
    assert claims.on_instances(u <= 0.7 * v, {"u": [64], "v": [90]}).status == "refuted"


def test_one_draw_repeated_settles_no_rate_and_an_exact_law_does():
    def verdict(statistic):
        return claims.grows_at_most(statistic, sp.sqrt(n), SIZES, rng=0, level=1e-3).status

    for seed in range(10):
        total = lambda size, _, seed=seed: np.random.default_rng(seed).normal(size=size).sum()  # noqa: E731
        assert verdict(total) == "undecided"
    assert verdict(lambda size, _: 3 * size**0.5 + 1) == "supported"
    assert verdict(lambda size, _: size**0.75) == "refuted"


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda: claims.union_bound([(10**20, 0.0)], arb("0.01"), exact=True), "rounded to 0"),
        (lambda: claims.on_instances(abs(u) <= 1, {"u": [5j]}), "real numbers"),
        (lambda: claims.on_instances(u <= 1, {"u": np.ma.masked_equal([9], 9)}), "masked"),
        (lambda: claims.on_instances(u <= 1, {"u": [2], "ok": [np.nan]}, given="ok"), "NaN"),
        (lambda: claims.on_instances(u <= 1, {"u": [2]}, error=0.1), "by name"),
        (lambda: claims.in_matrix_order([(np.eye(2, dtype="f"), np.eye(2))]), "float64"),
        (lambda: claims.least_n(lambda size: size >= 9, "n is large"), "a - b"),
        (lambda: claims.monte_carlo(7, 10, level=0.95, at_least=0.6), "chance of error"),
        (lambda: claims.monte_carlo(True, 500, level=0.01, at_least=0.6), "impossible"),
    ],
)
def test_a_slip_that_would_change_the_verdict_is_refused(slip, advice):
    with pytest.raises(cp.InputError, match=advice):
        slip()


@pytest.mark.parametrize(
    ("relation", "cases"),
    [
        (sp.log(1 + sp.exp(u)) >= 2 * u, {"u": [0.1, 1000]}),
        (sp.erfc(u / 2) <= sp.erfc(u), {"u": [100]}),
        (1 - (1 - sp.exp(-50)) ** (2**u) <= sp.Rational(1, 100), {"u": [1, 80]}),
        (u <= v, {"u": [2**70 + 1], "v": [2**70]}),
    ],
)
def test_a_case_that_only_floats_let_pass_refutes(relation, cases):
    assert claims.on_instances(relation, cases).status == "refuted"


def test_a_rounded_zero_refutes_nothing():
    assert claims.on_instances(u >= 0, {"u": [-4e-16, 2, 3]}).status == "undecided"
    assert claims.on_instances(u >= 0, {"u": [-4e-16, 2]}, error={"u": 1e-12}).status == "supported"


def test_a_refuted_trial_is_no_argument_in_prose():
    def check(run):
        """A statement."""
        argument = claims.in_prose({"piece": claims.at_point(u < 2, {u: 1})}, "words.")
        return claims.beside(argument, claims.on_instances(u < 2, {"u": [3]}))

    assert not cp.verify(claims=cp.claim("c", method="symbolic")(check))["c"].stands


def test_a_lemma_is_not_proved_by_its_own_corollary():
    corollary = stub("corollary", "proved", depends_on=["lemma"])

    def check(run):
        """A statement."""
        return corollary(run)

    run = cp.verify(claims=[cp.claim("lemma", method="symbolic")(check), corollary])
    assert "circle" in run["lemma"].reason and run["corollary"].verdict == "undecided"
