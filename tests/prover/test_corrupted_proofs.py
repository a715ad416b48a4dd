"""A proof of one claim must not pass for a false neighbour, whole or with its steps altered."""

import ast
import dataclasses
import random

import pytest
import sympy as sp
from flint import fmpq
from support import ROOT
from sympy import Abs, cos, erf, exp, log, sin, sqrt
from sympy import Rational as R

from chainproof.expressions.primitives import is_well_formed
from chainproof.expressions.terms import (
    INFINITY,
    NEGATIVE,
    NOUGHT,
    ONE,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    infinity,
    node_of,
    substitute,
    variable,
)
from chainproof.expressions.translation import condition_of, term_of
from chainproof.links import from_density
from chainproof.links.properties import constant_rules
from chainproof.links.properties.model import Compares
from chainproof.links.properties.setting import setting_of
from chainproof.prover import search  # noqa: F401
from chainproof.prover.checker import statements
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Holds, Regular, Sign
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.proofs import RULES, Step, check, premises_of
from chainproof.prover.search.goals import apply, find
from chainproof.prover.search.points import value_at

x, y = sp.symbols("x y", real=True)
TINY = R(1, 10**12)
# With c = 0 each is true, and with c a little above 0 it is false.
SHARP = [
    (lambda c: exp(x) >= 1 + x + c, []),
    (lambda c: cos(x) >= 1 - (1 - c) * x**2 / 2, []),
    (lambda c: log(1 + x) <= (1 - c) * x, [x >= 0]),
    (lambda c: x**2 + y**2 >= (2 + c) * x * y, []),
    (lambda c: Abs(sin(x)) <= (1 - c) * Abs(x), []),
    (lambda c: erf(x) <= 2 * x / sqrt(sp.pi) - c, [x >= 0]),
    (lambda c: x * exp(-x) + sin(3 * x) / 5 <= R(53, 100) - c * 10**11, [x >= 0, x <= 3]),
]


def claim_of(relation, premises):
    return Holds(domain(map(condition_of, premises)), *condition_of(relation))


def steps_in(step):
    return [step, *(inner for premise in step.premises for inner in steps_in(premise))]


def altered(choice, draw):
    if isinstance(choice, Term):
        return draw.choice([choice + 1, -choice, choice / 2])
    if isinstance(choice, frozenset):
        return Signs(draw.sample([-1, 0, 1], draw.randint(1, 3)))
    if type(choice) is tuple:
        return tuple(altered(part, draw) if draw.random() < 0.5 else part for part in choice)
    return -choice if choice in (1, -1) else choice


def corrupted(step, target, draw):
    if step is not target:
        return Step(
            step.rule, step.choices, tuple(corrupted(p, target, draw) for p in step.premises)
        )
    return draw.choice(
        [
            dataclasses.replace(step, premises=step.premises[:-1]),
            dataclasses.replace(step, premises=step.premises[::-1]),
            dataclasses.replace(step, choices=altered(step.choices, draw)),
            Step(draw.choice(["by_ranges_or_factors", "no_points", "without_value", "by_form"])),
            draw.choice(steps_in(step)),
        ]
    )


@pytest.mark.parametrize(("statement", "premises"), SHARP)
def test_no_corruption_proves_a_false_claim(statement, premises):
    true, false = (claim_of(statement(c), premises) for c in (0, TINY))
    proof, draw = find(true), random.Random(0)
    assert check(true, proof).claim == true
    forgeries = [corrupted(proof, draw.choice(steps_in(proof)), draw) for _ in range(150)]
    for forgery in (proof, *forgeries):
        with pytest.raises(OutOfReachError):
            check(false, forgery)


@pytest.mark.parametrize(("statement", "premises"), SHARP)
def test_no_step_can_be_left_out(statement, premises):
    def without(step, target):
        kept = (without(p, target) for p in step.premises if p is not target)
        return Step(step.rule, step.choices, tuple(kept))

    claim = claim_of(statement(0), premises)
    proof = find(claim)
    for target in steps_in(proof)[1:]:
        with pytest.raises(OutOfReachError):
            check(claim, without(proof, target))


def test_only_the_checker_gives_an_answer():
    makers = set()
    for folder in ("expressions", "prover", "links"):
        for path in (ROOT / "chainproof" / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                called = ast.unparse(node)[:22] if isinstance(node, ast.Call) else ""
                if called.startswith(
                    ("Verdict(Status.PROVED", "Verdict(Status.REFUTED", "Theorem(")
                ):
                    makers.add(path.name)
    assert makers == {"answers.py", "proofs.py"}


def test_rules_stand_only_in_trusted_files():
    outside = {rule.__module__ for _, rule in RULES.values() if ".checker." not in rule.__module__}
    assert {name.rsplit(".", 1)[1] for name in outside} <= {
        "check_rules",
        "fault_rules",
        "constant_rules",
    }


@pytest.mark.parametrize("length", [128, 129])
def test_a_long_expansion_keeps_its_remainder(length):
    series = sum(x**-k / sp.factorial(k) for k in range(length))
    rest = term_of(exp(1 / x) - series - x**-length / sp.factorial(length) / 2)
    claim = Sign(domain([condition_of(x >= 2)]), rest, NEGATIVE)
    beyond = Step("plainly", (), (Step("by_form"), Step("by_ranges_or_factors")))
    with pytest.raises(OutOfReachError):
        check(claim, Step("in_the_tail", (term_of(x), INFINITY, 1, 2, (length, False)), (beyond,)))


def test_a_score_is_not_read_off_where_the_formula_has_a_seam():
    _, where, model = setting_of(from_density("exp(-(x - sign(y)*abs(y))^2/2)/sqrt(2*pi)", "real"))
    claim = Compares(where, model, "C5", ONE, 1, ONE / 100)
    with pytest.raises(OutOfReachError):
        check(claim, apply(claim, constant_rules.by_its_moment, ONE, ONE, None))


def test_a_pole_is_not_cancelled_against_an_extension():
    claim = claim_of(Abs(sin(x) / x) / x <= 1, [x > 0, x <= R(1, 4)])
    steps = (find(Regular(claim.where, claim.term)), Step("on_cells", (-1, fmpq(0), 40, None)))
    with pytest.raises(OutOfReachError):
        check(claim, Step("plainly", (), steps))


def test_cuts_at_large_whole_numbers_are_not_rounded():
    big = 2**60
    where = domain(map(condition_of, [x >= big - 1, x <= big + 101]))
    claim = Sign(where, (term_of(x) - (big + 50)) ** 2 - 1, POSITIVE)
    with pytest.raises(OutOfReachError):
        check(claim, Step("on_cells", (1, None, 40, (0, big, None, (0, big + 100, None, None)))))


@pytest.mark.parametrize(
    "make",
    [
        lambda: infinity(2),
        lambda: term_of(x) ** fmpq(1, 2),
        lambda: node_of("power", (ONE,), 0),
        lambda: node_of("add"),
        lambda: node_of("other"),
    ],
)
def test_no_term_has_a_form_that_the_rules_do_not_expect(make):
    with pytest.raises(OutOfReachError):
        make()


@pytest.mark.parametrize(("depth", "is_sound"), [(0, True), (float("inf"), False)])
def test_an_index_has_a_whole_depth(depth, is_sound):
    index = variable("k", True, ("depth", depth))
    assert is_well_formed(node_of("sum", (index, ONE, ONE + ONE), index)) == is_sound


def test_a_gap_is_not_filled_from_a_slice_on_which_there_is_no_value():
    """The expression is u + v wherever it has a value, so at the corner it tends to 0."""
    u, v = sp.symbols("u v", real=True)
    goal = sp.Ne((u**2 + u) / u + abs(v) / v + v - 2, 0, evaluate=False)
    box = statements.setting_of([goal], {u: (0, 1), v: (0, 1)}).where
    corner = box.given(*(Condition(term_of(s) * (1 + term_of(s) ** 2), ZERO) for s in (u, v)))
    claim = Holds(corner, *condition_of(goal), gaps=box)
    origin = dict.fromkeys(map(term_of, (u, v)), NOUGHT)
    (claim,) = premises_of(claim, "filling", (term_of(u), NOUGHT))
    assert algebra(box).has_no_value(substitute(claim.term, origin))
    (claim,) = premises_of(claim, "filling", (term_of(v), NOUGHT))
    assert value_at(claim.term, origin) == 0
