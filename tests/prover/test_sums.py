"""Statements about finite sums and about every graph, whose truth is known from the textbooks."""

import pytest
import sympy as sp
from sympy import Abs, Eq, IndexedBase, Max, Piecewise, Sum, exp, log, sqrt
from sympy import Rational as R

from chainproof.errors import InputError
from chainproof.symbolic import AnyGraph, ForEvery, Indicator, prove

x, y, q = sp.symbols("x y q", real=True)
t = sp.Symbol("t", positive=True)
n = sp.Symbol("n", integer=True, positive=True)
m = sp.Symbol("m", integer=True, nonnegative=True)
i, j, k = sp.symbols("i j k", integer=True)
e, v, w = (IndexedBase(name, real=True) for name in "evw")
p, r = (IndexedBase(name, positive=True) for name in "pr")
G = AnyGraph()
S, B = G.subset("S"), G.subset("B")


def total(term):
    return Sum(term, (j, 1, n))


def double(term):
    return Sum(term, (j, 1, n), (i, 1, n))


def case(name, goal, *given, **options):
    return pytest.param(goal, given, options, id=name)


TRUE = [
    case("termwise", total(e[j]) <= n * x, e[j] <= x),
    case("strictly", total(e[j]) < n * x, e[j] < x),
    case("weighted", total(e[j] * v[j]) <= x * total(v[j]), e[j] <= x, v[j] >= 0),
    case("linear", Eq(total(2 * e[j] + x * v[j] + 1), 2 * total(e[j]) + x * total(v[j]) + n)),
    case("one term", e[k] <= total(e[j]), e[j] >= 0, where={k: (1, n)}),
    case("one term in range", e[j] <= total(e[j]), e[j] >= 0, j >= 1, j <= n),
    case("triangle", Abs(total(e[j])) <= total(Abs(e[j]))),
    case("mean square", total(e[j]) ** 2 <= n * total(e[j] ** 2)),
    case("cauchy", total(e[j] * v[j]) ** 2 <= total(e[j] ** 2) * total(v[j] ** 2)),
    case("cauchy roots", total(e[j] * v[j]) <= sqrt(total(e[j] ** 2)) * sqrt(total(v[j] ** 2))),
    case("jensen", total(p[j] * e[j]) ** 2 <= total(p[j] * e[j] ** 2), Eq(total(p[j]), 1)),
    case("convex", total(p[j] * e[j]) <= x, e[j] <= x, Eq(total(p[j]), 1)),
    case("tangent", total(log(p[j])) / n <= log(total(p[j]) / n)),
    case("two parts", Sum(p[j], (j, 1, m)) <= total(p[j]), m <= n),
    case("harmonic mean", total(p[j]) * total(1 / p[j]) >= n**2),
    case("squares", total(e[j] ** 2) <= total(e[j]) ** 2, e[j] >= 0),
    case("variance", total((e[j] - x) ** 2) >= total(e[j] ** 2) - total(e[j]) ** 2 / n),
    case("markov", t * total(Indicator(e[j] >= t)) <= total(e[j]), e[j] >= 0),
    case("piecewise", t**2 * total(Piecewise((1, Abs(e[j]) >= t), (0, True))) <= total(e[j] ** 2)),
    case("gibbs", total(p[j] * log(p[j] / r[j])) >= 0, Eq(total(p[j]), 1), total(r[j]) <= 1),
    case("exponential", total(exp(e[j])) >= n, Eq(total(e[j]), 0)),
    case("positive part", Max(total(e[j]), 0) <= total(Max(e[j], 0))),
    case("all zero", Eq(e[1], 0), total(e[j] ** 2) <= 0),
    case("exchange", Eq(double(e[i, j]), Sum(e[i, j], (i, 1, n), (j, 1, n)))),
    case("product", Eq(double(e[i] * v[j]), total(e[j]) * total(v[j]))),
    case("pairs", Eq(double((e[i] - e[j]) ** 2), 2 * n * total(e[j] ** 2) - 2 * total(e[j]) ** 2)),
    case("antisymmetric", Eq(double(e[i, j]), 0), Eq(e[i, j], -e[j, i])),
    case("telescope", Eq(total(e[j + 1] - e[j]), e[n + 1] - e[1])),
    case("shift", Eq(Sum(e[j + 1], (j, 0, n - 1)), total(e[j]))),
    case("one more", Sum(e[j], (j, 1, n + 1)) >= total(e[j]), e[j] >= 0),
    case("three terms", Sum(e[j], (j, 1, 3)) <= e[1] + 2 * x, e[2] <= x, e[3] <= x),
    case("one index", Eq(total(sp.KroneckerDelta(j, k) * e[j]), e[k]), where={k: (1, n)}),
    case("gauss", Eq(total(j), n * (n + 1) / 2)),
    case("inverse squares", total(1 / j**2) <= 2 - 1 / n),
    case("harmonic", total(1 / j) >= log(n + 1)),
    case("geometric", Sum(q**j, (j, 0, m)) <= 1 / (1 - q), where={q: sp.Interval.open(0, 1)}),
    case("growth", e[m] >= e[0] + m * x, ForEvery(e[k + 1] >= e[k] + x, (k, 0, m - 1))),
    case("in steps", total(1 / j**2) < 2, steps=[total(1 / j**2) <= 2 - 1 / n]),
    case("handshake", Eq(G.sum(lambda i: G.degree(i)), 2 * G.edges)),
    case("degree", G.every(lambda i: G.degree(i) <= G.n - 1)),
    case("cut", Eq(G.cut(S), G.cut(~S))),
    case("only on a set", G.sum(lambda i: sqrt(e[i]), S) >= 0, G.every(lambda i: e[i] > 0, S)),
    case("some vertex", G.some(lambda i: G.degree(i) >= 0)),
    case("cut in volume", G.cut(S) <= S.volume),
    case("union", Eq((S | B).size + (S & B).size, S.size + B.size)),
    case("subset", S.size <= B.size, S <= B),
    case("they meet", G.some(lambda i: S.has(i) & B.has(i)), 2 * S.size > n, 2 * B.size > n),
    case("volume", S.volume <= x * S.size, G.every(lambda i: G.degree(i) <= x)),
    case("neighbourhood", G.neighbourhood(S).size <= S.size + S.volume),
    case(
        "laplacian",
        Eq(
            G.sum(lambda i: e[i] * G.sum(lambda j: e[i] - e[j], over=G.neighbours(i))),
            G.sum_over_edges(lambda i, j: (e[i] - e[j]) ** 2),
        ),
    ),
]

FALSE = [
    case("mean square", total(e[j]) ** 2 <= (n - R(1, 100)) * total(e[j] ** 2)),
    case("weighted", total(e[j] * v[j]) <= x * total(v[j]), e[j] <= x),
    case("strictly", total(e[j]) < n * x, e[j] <= x),
    case("empty", Sum(e[j], (j, 1, m)) < m * x, e[j] < x),
    case("one term", e[k] <= total(e[j]), e[j] >= 0),
    case("one index", total(e[j]) >= 0, e[1] >= 0),
    case("beyond the range", total(e[j]) + e[0] >= 0, e[j] >= 0, where={j: (1, n)}),
    case("squares", total(e[j] ** 2) <= total(e[j]) ** 2),
    case("gibbs", total(p[j] * log(p[j] / r[j])) >= 0, Eq(total(p[j]), 1)),
    case("triangular", Eq(Sum(e[i, j], (j, 1, i), (i, 1, n)), double(e[i, j]))),
    case("late", total(1 / j) <= 2),
    case("gauss", Eq(total(j), n * (n - 1) / 2)),
    case("handshake", G.sum(lambda i: G.degree(i)) <= R(199, 100) * G.edges),
    case("cut", G.cut(S) <= S.size),
    case("two graphs", Eq(G.edges, AnyGraph().edges)),
    case("outside the set", G.every(lambda i: e[i] > 0), G.sum(lambda i: log(e[i]), over=S) <= 0),
    case("off the edges", G.degree(1) > 0, G.sum_over_edges(lambda i, j: 1 / G.degree(i)) <= n),
    case("summed in a step", e[k] + e[k + 1] >= 0, e[k] >= 0, steps=[Sum(e[k], (k, 1, n)) >= 0]),
    case("they meet", G.some(lambda i: S.has(i) & B.has(i)), 2 * S.size >= n, 2 * B.size >= n),
    case("neighbourhood", G.neighbourhood(S).size <= S.volume),
]


@pytest.mark.parametrize(("goal", "given", "options"), TRUE)
def test_a_true_statement_is_proved(goal, given, options):
    verdict = prove(goal, given=given, **options)
    assert verdict.status == "proved", verdict.reason


@pytest.mark.parametrize(("goal", "given", "options"), FALSE)
def test_a_false_statement_is_refuted(goal, given, options):
    verdict = prove(goal, given=given, **options)
    assert verdict.status == "refuted", verdict.reason


PRIME, EVEN = sp.Symbol("j", prime=True), IndexedBase("a", even=True)
OUT_OF_REACH = [
    case("4 is no prime", Sum(e[PRIME], (PRIME, 4, 4)) >= 0, e[PRIME] >= 0),
    case("0 is not positive", e[1] >= 5, Sum(n**t, (n, 0, 0)) >= e[1]),
    case("1 is not even", sp.Ne(EVEN[1] + e[1], 1), Eq(e[1], 0)),
    case("0 is no vertex", ~S.has(0)),
    case("a listed array", sp.Indexed(sp.Array([1, 2]), k) >= e[1]),
    case("sympy never ends", total(1 / (j * (j + 10**6))) <= 1),
]


@pytest.mark.parametrize(("goal", "given", "options"), OUT_OF_REACH)
def test_what_has_no_proof_and_no_witness_is_undecided(goal, given, options):
    assert prove(goal, given=given, seconds=0.5, **options).status == "undecided"


def test_a_witness_keeps_apart_what_has_one_name():
    witness = prove(G.subset("n").size + e[1] <= IndexedBase("e", positive=True)[1]).witness
    assert {"n", "n'", "e[1]", "e'[1]"} <= witness.keys()


def test_a_range_has_three_parts():
    with pytest.raises(InputError, match="index, low, high"):
        ForEvery(e[j] >= 0, (j, 1))


def test_a_stored_proof_serves_only_the_same_statement(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINPROOF_CACHE", str(tmp_path))
    first = prove(total(e[j]) <= n * x, given=[e[j] <= x])
    assert len(list(tmp_path.iterdir())) == 1
    assert prove(total(e[j]) <= n * x, given=[e[j] <= x]) == first
    # These print just as that one does.
    other_e, other_x = IndexedBase("e"), sp.Symbol("x")
    assert prove(total(e[j]) <= n * x, given=[other_e[j] <= x]).status == "refuted"
    assert prove(total(e[j]) <= n * x, given=[e[j] <= other_x]).status == "refuted"


@pytest.mark.parametrize(
    "slip",
    [
        lambda: G.where(lambda i: G.degree(i) == 0),
        lambda: G.count(lambda i, j: i != j),
        lambda: G.some(lambda i, j: sp.Implies(i != j, G.adjacent(i, j))),
        lambda: Indicator(j == k),
        lambda: G.every(lambda i: e[i] > 0) and G.every(lambda i: e[i] < 1),
        lambda: G.some(lambda i: e[i] > 0) and x > 0,
        lambda: S <= B <= S,
        lambda: S and B,
        lambda: G.sum(lambda i: 1 if G.degree(i) else 0),
        lambda: G.sum_over_edges(lambda i, j: int(e[i] == e[j])),
        lambda: G.sum(lambda i: S.has(i)),
        lambda: G.sum(lambda i: e[i], over=[1, 2]),
        lambda: G.cut(lambda i: e[i] > 0),
    ],
)
def test_what_python_would_answer_by_itself_is_refused(slip):
    with pytest.raises(InputError):
        slip()


def test_a_premise_that_fails_on_the_diagonal_is_vacuous():
    apart = G.every(lambda i, j: e[i] - e[j] >= 1)
    assert prove(G.sum(lambda i: e[i]) >= 7, given=[apart]).status == "vacuous"


def test_a_sum_that_starts_outside_its_index_is_neither_proved_nor_refuted():
    index = sp.Symbol("j", integer=True, positive=True)
    true = prove(Sum(e[index], (index, 0, n)) >= 0, given=[e[index] >= 0])
    false = prove(Sum(sp.sign(index) * e[index] ** 2, (index, 0, n)) >= e[0] ** 2)
    unsure = prove(Sum(e[index], (index, m, m + n)) >= 0, given=[e[index] >= 0])
    assert true.status == false.status == unsure.status == "undecided"
    assert "reaches 0" in true.reason
    assert prove(Eq(Sum(sp.sign(index), (index, 0, 3)), 4)).status == "undecided"


@pytest.mark.parametrize(
    "given", [[e[j] >= 0, j >= 1], [(e[j] >= 0) & (j >= 1)], [e[j] >= 0, sp.Ne(j, k)]]
)
def test_a_range_among_the_premises_proves_nothing_by_contradiction(given):
    verdict = prove(Sum(e[j], (j, 0, n)) >= 0, given=given)
    assert verdict.status == "undecided" and "Give its range" in verdict.reason


def test_an_index_that_may_be_meant_for_every_vertex_refutes_nothing():
    given = [e[j] <= x, j >= 1, j <= n]
    assert prove(G.sum(lambda i: e[i]) <= x * n, given=given, seconds=1).status == "undecided"


def test_two_arrays_of_one_name_are_pointed_out():
    verdict = prove(total(e[j]) >= 0, given=[IndexedBase("e")[j] >= 0])
    assert "2 things named e" in verdict.reason


def test_an_index_declared_even_proves_nothing_about_the_odd_terms():
    even = sp.Symbol("k", even=True)
    assert prove(Eq(Sum((-1) ** even * even, (even, 1, 3)), 6)).status == "undecided"
    assert prove(Sum((-1) ** even * e[even] ** 2, (even, 1, n)) >= e[1] ** 2).status == "undecided"


def test_a_piecewise_keeps_its_place_in_nested_sums_over_vertices():
    def degree(i):
        return G.sum(lambda j: Piecewise((1, G.adjacent(i, j)), (0, True)))

    assert prove(G.sum(lambda i: (d := degree(i)) * (G.n - d)) <= 0).witness["edges"] == [[1, 2]]
    assert prove(G.sum(lambda i: 2 * degree(i)) <= 2 * G.n**2).status == "proved"


@pytest.mark.parametrize("term", [e[j], j])
def test_a_piecewise_that_sympy_has_lifted_out_of_its_sum_decides_nothing(term):
    inner = Sum(Piecewise((1, term > i), (0, True)), (j, 1, 3))
    verdict = prove(Sum(inner * (3 - inner), (i, 1, 3)) <= 0)
    assert verdict.status == "undecided" and "moved out of its sum" in verdict.reason


def test_a_real_number_that_is_also_an_index_decides_nothing():
    assert prove(Sum(x, (x, 1, 3)) <= x, given=[x <= 1]).status == "undecided"
    assert prove(Sum(t, (t, 1, 3)) <= 6 * t, given=[t >= 1]).status == "undecided"


def test_what_is_declared_of_a_symbol_is_not_overruled():
    z, nonzero = sp.Symbol("z", complex=True), sp.Symbol("w", integer=True, nonzero=True)
    assert prove(Eq(Abs(z) ** 2, z**2)).status == "undecided"
    assert prove(Eq(Abs(c := IndexedBase("c", complex=True)[1]) ** 2, c**2)).status == "undecided"
    skipping = Sum(e[nonzero] * Indicator(sp.Ne(nonzero, 0)), (nonzero, -1, 1))
    assert prove(Eq(skipping, e[-1] + e[0] + e[1])).status == "undecided"


def test_a_sum_may_bound_a_variable():
    assert prove(x <= 2, given=[x <= Sum(1 / k**2, (k, 1, 3))]).status == "proved"


def flag(statement):
    return Piecewise((1, statement), (0, True))


def test_a_piecewise_stays_inside_what_binds_its_index():
    def rows(statement):
        return Sum(Indicator(Sum(flag(statement), (j, 1, n)) > 0), (i, 1, n))

    def full_rows(statement):
        return Sum(Indicator(ForEvery(flag(statement) >= 1, (j, 1, n))), (i, 1, n))

    assert prove(rows(e[i, j] > 0) + rows(e[i, j] <= 0) <= n).status == "refuted"
    assert prove(full_rows(e[i, j] > 0) + full_rows(e[i, j] <= 0) >= n).status == "refuted"
    some = flag(Sum(flag(e[j] > 0), (j, 1, n)) > 0)
    assert prove(Eq(some, 1), given=[e[1] > 0]).status == "undecided"
    assert prove(G.sum(lambda i: Piecewise((1, e[i] > 0))) >= 0, seconds=1).status != "proved"


def test_an_end_that_the_goal_fixes_is_not_taken_for_every_value():
    given = [e[j] >= 0, Eq(x, e[n]), total(e[j]) <= 1, Sum(e[k] ** 2, (k, 1, n)) <= 1]
    assert prove(n * k * x >= 0, {j: (1, k), k: (1, n)}, given=given).status == "undecided"


def test_an_index_with_an_empty_range_rules_out_no_length():
    assert prove(Sum(j, (j, 1, 3)) * m >= 6, {j: (1, m)}).witness["m"] == 0
    positive = sp.Gt(Sum(exp(j), (j, 21, m)), 0, evaluate=False)
    assert prove(positive, {j: (21, m), m: (20, sp.oo)}, seconds=1).status != "proved"


def test_a_maximum_of_many_entries_keeps_to_the_time_limit():
    largest = Max(*(e[place] for place in range(1, 19)), evaluate=False)
    assert prove(sp.Ge(largest, e[1], evaluate=False), seconds=0.5).status != "refuted"


def test_a_set_holds_vertices_only():
    positive = G.where(lambda u: e[u] > 0)
    bounded = G.every(lambda u: e[u] <= x, among=positive)
    assert prove(e[i] <= x, given=[positive.has(i), bounded]).status == "proved"
    assert prove(sp.Implies((~S).has(i), (~S).size >= 1)).status == "proved"
    assert prove(positive.has(n + m), given=[e[n + m] > 1]).status == "refuted"
    for member in (S.has(j), G.adjacent(1, j)):
        assert prove(ForEvery(~member, (j, n + 1, sp.oo)), seconds=1).status != "refuted"


def test_a_vertex_of_a_larger_graph_need_not_be_one_of_a_smaller():
    larger, some = AnyGraph(3), AnyGraph(2).subset("T")
    count = larger.count(lambda i: (some | ~some).has(i))
    assert prove(sp.Eq(count, 3, evaluate=False)).status == "refuted"
