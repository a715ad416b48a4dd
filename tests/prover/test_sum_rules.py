"""Each rule about sums, used soundly, and used with one of its side conditions broken."""

import pytest
import sympy as sp
from sympy import Eq, IndexedBase, Ne, Sum, exp, log, oo, sqrt
from sympy import Rational as R

from chainproof.expressions import logic
from chainproof.expressions.indexed import ForEvery, Indicator, truth_of, value_of
from chainproof.expressions.terms import (
    ANY_SIGN,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    OutOfReachError,
    Signs,
    node_of,
)
from chainproof.prover import search  # noqa: F401
from chainproof.prover.checker.arithmetic import WORK
from chainproof.prover.checker.claims import Example, Follows, Holds
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.proofs import RULES, RejectedError, check, premises_of
from chainproof.prover.checker.sum_rules import as_numbers
from chainproof.prover.search.finite_sums.derivations import Derivation
from chainproof.prover.search.goals import apply, find

x, y = sp.symbols("x y", real=True)
i, j, k, m, n = sp.symbols("i j k m n", integer=True)
e, v = IndexedBase("e", real=True), IndexedBase("v", real=True)
POSITIVES, WHOLES = IndexedBase("p", positive=True), IndexedBase("w", integer=True)
ZERO_, ONE, TWO, HALF = sp.S(0), sp.S(1), sp.S(2), R(1, 2)
LOGIC = ("by_logic", "functions", WORK)


def t(value):
    """Sympy's objects as the checker's, at any depth of tuples."""
    if isinstance(value, tuple):
        return tuple(map(t, value))
    if isinstance(value, sp.Expr):
        return value_of(value)
    return truth_of(value).holds if isinstance(value, sp.Basic) else value


def follows(goal, *facts):
    return Follows(domain(), t(facts), t(goal))


def example(formula):
    return Example(domain(), t(formula))


def bare(expression, signs):
    """A test that does not ask for a value."""
    return logic.has_sign(t(expression), signs)


def total(term, last=n):
    return Sum(term, (j, 1, last))


def each(statement, last=n):
    return ForEvery(statement, (j, 1, last))


def at(*values):
    return tuple((e[place], sp.S(value)) for place, value in enumerate(values, start=1))


E, V, COUNT = total(e[j]), total(v[j]), total(Indicator(e[j] > 0))
ALL, SIGNED = each(e[j] > 0), each(e[j] >= 0)
RISING = ForEvery(e[j + 1] >= e[j], (j, 1, n - 1))
ROWS, COLUMNS = Sum(e[i, j], (j, 1, m), (i, 1, n)), Sum(e[i, j], (i, 1, n), (j, 1, m))
ONLY_K = each(Eq(j, k) | Eq(e[j], 0))
K_INSIDE = (k >= 1, k <= n)
E_IS_X = (((ONE, E),), -x, ZERO)

SOUND = [
    (follows(Eq(E, total(e[j], m)), Eq(m, n)), *LOGIC),
    (follows(n >= COUNT, n >= 0), *LOGIC),
    (follows(exp(E) > 1 + E, E > 0), "in_numbers", (E > 0,)),
    (follows(x > 0, x > 2), "with_step", x > 1),
    (follows(x > 0, x > 2, y > 0), "keeping", (x > 2,)),
    (follows((x > 0) & (x > 1), x > 2), "each_part"),
    (follows((x > 0) | (x < 1)), "supposing", x < 1),
    (follows(SIGNED, ALL), "for_any", k),
    (follows(ALL, e[1] > 0, RISING), "by_induction", k),
    (follows(e[k] > 0, ALL, *K_INSIDE), "at_indices", ((ALL, k),)),
    (follows(e[k] <= E, SIGNED, *K_INSIDE), "at_indices", ((E, k),)),
    (follows(E <= 0, each(e[j] <= 0), n >= 0), "naming", E, k),
    (follows(n >= 1, ~ALL), "naming", ALL, k),
    (follows(Eq(E, n * x), each(Eq(e[j], x)), n >= 1), "summing", *E_IS_X),
    (follows(Eq(ROWS, COLUMNS), n >= 0, m >= 0), "exchanging", ROWS),
    (follows(Eq(E, total(e[j], n - 1) + e[n]), n >= 1), "taking_apart", E, 1),
    (follows(Eq(E, Sum(e[j], (j, 2, n)) + e[1]), n >= 1), "taking_apart", E, -1),
    (follows(Eq(E, e[k]), ONLY_K, *K_INSIDE), "at_one_index", E, k),
    (example(n < E), "with_values", ((n, TWO),), at(0, 3)),
    (example(each(e[j] >= 1, oo)), "with_values", (), at(1, 2)),
]

# The rule applies, but leaves a premise that is false.
FORGED = [
    (follows(x > 1, x > 0), *LOGIC),
    (follows(x >= 1, x > 0), *LOGIC),
    (follows(e[1] >= 1, e[1] > 0), *LOGIC),
    (follows(Eq(e[j], e[k])), *LOGIC),
    (follows(Eq(e[1], IndexedBase("e", positive=True)[1])), *LOGIC),
    (follows(Eq(E, total(e[j], m))), *LOGIC),
    (follows(Eq(Sum(e[i, j], (j, 1, i), (i, 1, n)), Sum(e[j, i], (j, 1, i), (i, 1, n)))), *LOGIC),
    (follows(Eq(E, 0), n <= 0), *LOGIC),
    (follows(n >= COUNT), *LOGIC),
    (follows(n >= E, n >= 0), *LOGIC),
    (follows(Ne(x, 0), bare(1 / x, NONNEGATIVE)), *LOGIC),
    (follows(x >= 0, bare(sqrt(x), NONNEGATIVE)), *LOGIC),
    (follows(Eq(x, y), bare(log(x) - log(y), ZERO)), *LOGIC),
    (follows(x > 0), "in_numbers", (x > 0,)),
    (follows(x > 1, x > 0), "in_numbers", (x > 0,)),
    (follows(x > 0, bare(log(x), NONNEGATIVE)), "in_numbers", (bare(log(x), NONNEGATIVE),)),
    (follows(Eq(E, V)), "in_numbers", ()),
    (follows(E >= 1, E > 0), "in_numbers", (E > 0,)),
    (follows(x > 0), "with_step", x > 1),
    (follows(x > 2, x > 1), "with_step", x > 0),
    (follows(x > 3, x > 2), "keeping", (x > 2,)),
    (follows((x > 0) & (x > 3), x > 2), "each_part"),
    (follows((x > 0) & (y > 3), y > 3), "each_part"),
    (follows((x > 1) | (x < 1)), "supposing", x < 1),
    (follows(ALL, SIGNED), "for_any", k),
    (follows(ALL, RISING), "by_induction", k),
    (follows(ALL, e[1] > 0), "by_induction", k),
    (follows(ALL, e[1] > 0, ForEvery(e[j + 1] >= e[j], (j, 2, n))), "by_induction", k),
    (follows(e[k] > 0, ALL, k >= 1), "at_indices", ((ALL, k),)),
    (follows(e[k] > 0, ALL, k <= n), "at_indices", ((ALL, k),)),
    (follows(e[k] > 0, *K_INSIDE), "at_indices", ((ALL, k),)),
    (follows(e[k] <= E, *K_INSIDE), "at_indices", ((E, k),)),
    (follows(e[k] <= E, SIGNED), "at_indices", ((E, k),)),
    (follows(n >= 1), "naming", ALL, k),
    (follows(n >= 1, E > 0), "naming", E, k),
    (follows(n >= 1, E >= 0, n >= 0), "naming", E, k),
    (follows(Eq(E, n * x), n >= 1), "summing", *E_IS_X),
    (follows(Eq(E, x), each(Eq(e[j], x)), n >= 1), "summing", *E_IS_X),
    (follows(E > 0, ALL, n >= 0), "summing", ((ONE, E),), ZERO_, POSITIVE),
    (follows(Eq(ROWS, COLUMNS), n >= 0), "exchanging", ROWS),
    (follows(Eq(ROWS, COLUMNS), m >= 0), "exchanging", ROWS),
    (follows(Eq(E, total(e[j], n - 1) + e[n]), n >= 0), "taking_apart", E, 1),
    (follows(Eq(E, total(e[j], n - 1) + e[1]), n >= 1), "taking_apart", E, 1),
    (follows(Eq(E, e[k]), *K_INSIDE), "at_one_index", E, k),
    (follows(Eq(E, e[k]), ONLY_K), "at_one_index", E, k),
    (example(n < E), "with_values", ((n, TWO),), at(0, 2)),
    (example(each(e[j] < 2, oo)), "with_values", (), at(1, 2)),
    (example(log(e[1]) < 1), "with_values", (), at(-1)),
]

NO_SIGN = logic.entry(logic.Array("a", False, Signs(), None))
BINDS_K = node_of("every", (t(Eq(k, j)), *t((ONE, n))), t(k))
SUMS_K = node_of("sum", t((j, ONE, n)), t(k))

# The rule does not apply.
REFUSED = [
    (follows((x > 0) | (y > 0)), "in_numbers", ()),
    (follows(x > 0), "in_numbers", (ALL,)),
    (follows(x > 0), "with_step", x),
    (follows(x > 0), "keeping", (x > 0,)),
    (follows(x > 0), "supposing", y**2 + 1 > y),
    (follows(logic.negation(logic.conjunction(t(x > 0), t(TWO)))), "supposing", -ONE),
    (follows(x > 0), "for_any", k),
    (follows(ALL, e[k] > 0), "for_any", k),
    (follows(ALL), "for_any", n),
    (follows(ALL), "for_any", x),
    (follows(ALL), "for_any", WHOLES[1]),
    (follows(x > 0), "by_induction", k),
    (follows(ForEvery(e[j] > 0, (j, -oo, n))), "by_induction", k),
    (follows(ALL, e[k + 1] > 0), "by_induction", k),
    (follows(e[x] > 0, ALL), "at_indices", ((ALL, x),)),
    (follows(x > 0), "at_indices", ((sp.sign(x), k),)),
    (follows(e[k] <= 0, ~ALL), "naming", ALL, k),
    (follows(x > 0), "naming", ALL, n),
    (follows(x > 0), "naming", sp.sign(x), k),
    (follows(x > 0), "summing", (), x, ZERO),
    (follows(Ne(E, 0)), "summing", ((ONE, E),), ZERO_, NONZERO),
    (follows(x > 0), "summing", ((ONE, E), (-ONE, total(e[j], m))), ZERO_, ZERO),
    (follows(x > 0), "summing", ((ONE, ALL),), -ONE, ZERO),
    (follows(x > 0), "exchanging", E),
    (follows(x > 0), "exchanging", E**2),
    (follows(x > 0), "exchanging", total(Indicator(ForEvery(e[i, j] > 0, (i, 1, n))))),
    (follows(x > 0), "exchanging", Sum(e[i, j], (j, 1, i), (i, 1, n))),
    (follows(x > 0), "exchanging", Sum(e[i, j], (j, i, n), (i, 1, n))),
    (follows(x > 0), "taking_apart", ALL, 1),
    (follows(x > 0), "taking_apart", E, 0),
    (follows(x > 0), "at_one_index", ALL, k),
    (follows(x > 0), "at_one_index", E, x),
    (example(x**2 + 1 > x), "with_values", (), ()),
    (example(k**2 < k), "with_values", ((k, HALF),), ()),
    (example(x > y), "with_values", ((x, y + 1), (y, ONE)), ()),
    (example(WHOLES[1] > 0), "with_values", (), ((WHOLES[1], HALF),)),
    (example(POSITIVES[1] < 1), "with_values", (), ((POSITIVES[1], ZERO_),)),
    (example(e[1] > 0), "with_values", (), ((e[k], ONE),)),
    (example(e[1] > 0), "with_values", (), (*at(1), (x, ONE))),
    (example(e[1] ** 2 + 1 > e[1]), "with_values", (), ()),
    (example(Eq(E, 0)), "with_values", ((n, -ONE),), at(0)),
    (example(E > 0), "with_values", ((n, sp.S(100)),), at(1)),
    (example(ForEvery(total(e[j], k) > 0, (k, 1, oo))), "with_values", (), at(1)),
    # No step may leave the language, or name what the checker keeps for itself.
    (follows(x > 0), "with_step", logic.has_sign(NO_SIGN, POSITIVE)),
    (follows(x > 0), "with_step", node_of("test", (t(x),), Signs({2}))),
    (follows(x > 0), "with_step", logic.has_sign(as_numbers(t(E)) - t(E), ZERO)),
    (follows(x > 0), "with_step", BINDS_K),
    (follows(x > 0), "with_step", t(ALL).args[0]),
    (follows(x > 0), "with_step", node_of("not", (t(x),))),
    (follows(x > 0), "taking_apart", total(e[j], x), 1),
    (follows(x > 0), "taking_apart", total(e[j], oo), 1),
    (follows(x > 0), "forgetting", ()),
    (Holds(domain(), t(x), POSITIVE), "by_cases", e[1], (ANY_SIGN,)),
    (Holds(domain(), t(x), POSITIVE), "by_cases", SUMS_K, (ANY_SIGN,)),
]


def found(claim, depth):
    """Logic alone, so that no other rule about sums helps."""
    return Derivation(claim).by_logic(True) if isinstance(claim, Follows) else find(claim, depth)


def is_accepted(claim, rule, *choices):
    try:
        check(claim, apply(claim, RULES[rule][1], *t(choices), each=found))
    except OutOfReachError:
        return False
    return True


@pytest.mark.parametrize("row", SOUND, ids=lambda row: row[1])
def test_a_sound_step_is_accepted(row):
    assert is_accepted(*row)


@pytest.mark.parametrize("row", FORGED, ids=lambda row: row[1])
def test_a_forged_step_is_rejected(row):
    assert not is_accepted(*row)


@pytest.mark.parametrize("row", REFUSED, ids=lambda row: row[1])
def test_a_broken_side_condition_is_refused(row):
    claim, rule, *choices = row
    with pytest.raises(RejectedError):
        premises_of(claim, rule, t(tuple(choices)))
