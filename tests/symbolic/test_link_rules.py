"""Links that are built to mislead, and forged steps about links."""

import dataclasses
import json
import math
from fractions import Fraction

import pytest
import sympy as sp
from support import SHARED, needs_shared, run
from sympy import Rational as R

from chainproof import InputError, Status, Verdict, analyze_link, as_link
from chainproof.expressions.terms import OutOfReachError
from chainproof.expressions.translation import end_of
from chainproof.links import from_density
from chainproof.links.properties import check_rules
from chainproof.links.properties.coverage import coverage_of
from chainproof.links.properties.model import (
    Compares,
    Drifts,
    Has,
    HasOrder,
    Lacks,
    MayLack,
    Vanishes,
)
from chainproof.links.properties.rates import orders
from chainproof.links.properties.setting import setting_of
from chainproof.prover.checker import proofs
from chainproof.prover.checker.claims import Reaches, substituted
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.logic_rules import at_point, attained
from chainproof.prover.search.goals import apply, find
from chainproof.runtime.deadline import TimeLimitError, budget
from chainproof.symbolic import CHECKS, Enclosure, M, check, constants

LOGIT, NORMAL, SHIFTED = "bradley-terry", "normal:sigma=1", "cdf = logistic(y + 1)"
LAPSE, FALLING = "cdf = 1/10 + 4*logistic(y)/5", "cdf = logistic(-y)"
HEAVY = "f(1) = 2*logistic(y); f(-1) = logistic(-y)"
SIGNED = "f(1) = 2*logistic(y) - 1/2; f(-1) = 3/2 - 2*logistic(y)"
WAVY = "cdf = logistic(y + 2*sin(y))"
ENDLESS = "f(1) = exp(y); f(-1) = exp(-y)"
KINKED = "cdf = logistic(y + abs(y - 1/2)/2)"
JUMPING = "cdf = logistic(y + sign(y - 1/2)/2)"
LAPLACE = "noise = exp(-abs(x))/2"
BACKWARD = from_density("exp(-(x + y)^2)/sqrt(pi)", "real")


def n(value):
    return end_of(sp.S(value))


def about(kind, spec, *details):
    return kind(*setting_of(as_link(spec))[1:], *details)


def has(spec, name):
    return about(Has, spec, name)


def lacks(spec, name):
    return about(Lacks, spec, name)


def at_most(spec, name, level, side=1):
    return about(Compares, spec, name, n(1), side, n(level))


def at_least(spec, name, level):
    return at_most(spec, name, level, -1)


def of_order(spec, name, order):
    return about(HasOrder, spec, name, n(M), n(order))


# With Bradley-Terry at M = 1, C1 = C2 = 0.731, C3 = 0.25, C4 = 0.105 and C5 = 0.656.
FORGED = [
    (has("thurstone-mosteller", "lemma-1"), "following", "log-concave"),
    (has(LAPSE, "log-concave"), "following", "strictly-log-concave"),
    (has(HEAVY, "assumption-1"), "unit_mass"),
    (has(SIGNED, "assumption-1"), "unit_mass"),
    (has(SHIFTED, "assumption-2"), "unit_mass"),
    (has(SHIFTED, "assumption-2"), "symmetric"),
    (has(LAPSE, "assumption-3"), "symmetric"),
    (has(LAPSE, "assumption-3"), "each_loss_fades"),
    (has(WAVY, "assumption-3"), "each_loss_fades"),
    (has(SHIFTED, "assumption-2"), "each_loss_fades"),
    (has(LAPSE, "assumption-3-repaired"), "losing_fades", "formula", None),
    (has(WAVY, "assumption-3-repaired"), "losing_fades", "formula", None),
    (has(NORMAL, "assumption-3"), "losing_fades", "noise", n(1)),
    *(
        (has(BACKWARD, "assumption-3-repaired"), *step)
        for step in [
            ("losing_fades", "noise", n(1)),
            ("losing_fades", "noise", n(-1)),
            ("losing_fades", "family", None),
        ]
    ),
    (about(Vanishes, LAPSE, n(-1), 1), "by_its_limit", n(0)),
    (about(Vanishes, LAPSE, n(-1), 1), "by_its_limit", n(R(1, 10))),
    (about(Vanishes, LOGIT, n(-1), 1, False), "by_its_size"),
    (about(Vanishes, LAPSE, n(-1), 1), "by_its_size"),
    (has(ENDLESS, "assumption-4"), "chances_are_bounded"),
    (has(ENDLESS, "assumption-4"), "densities_are_bounded"),
    (has(LAPSE, "log-concave"), "concave"),
    (has(LAPLACE, "strictly-log-concave"), "concave"),
    (has("thurstone-mosteller", "lemma-1"), "exponential_family", n(-1)),
    (has("f(1) = 1/2; f(-1) = 1/2", "lemma-1"), "exponential_family", n(-1)),
    (has(ENDLESS, "lemma-1"), "exponential_family", n(-1)),
    (has(JUMPING, "condition-2"), "analytic"),
    (has(JUMPING, "condition-2"), "bounded_score"),
    (has("noise = exp(-x^4)/(2*gamma(5/4))", "condition-2"), "light_tails", n(1), n(R(1, 99))),
    (has("noise = exp(-x^4)/(2*gamma(5/4))", "condition-2"), "light_tails", n(1), n(-1)),
    (lacks("thurstone-mosteller", "log-concave"), "lacking_weaker", "lemma-1"),
    (lacks(LOGIT, "assumption-1"), "not_positive", n(1), n(0)),
    (lacks(LOGIT, "assumption-1"), "wrong_mass", n(0), None),
    (lacks(LOGIT, "assumption-1"), "wrong_mass", n(0), n(2)),
    (lacks(LOGIT, "assumption-2"), "asymmetric", n(1), n(3)),
    (lacks(SHIFTED, "assumption-1"), "asymmetric", n(1), n(3)),
    (lacks(LOGIT, "assumption-3"), "a_loss_rises", n(1), n(0), n(1)),
    (lacks(LOGIT, "assumption-3"), "a_loss_rises", n(-1), n(1), n(0)),
    (lacks(LOGIT, "assumption-3-repaired"), "losing_rises", n(1), n(0)),
    (lacks(LOGIT, "assumption-3"), "a_loss_lingers", n(1)),
    (lacks(LOGIT, "assumption-3"), "a_loss_lingers", n(-1)),
    (lacks(LOGIT, "assumption-4"), "unbounded", n(1), n(sp.oo), 1),
    (lacks(LOGIT, "log-concave"), "bending_up", n(1), n(0)),
    (lacks(LAPLACE, "log-concave"), "bending_up", n(1), n(0)),
    (lacks(LOGIT, "strictly-log-concave"), "flat_at_a_cut", n(1), n(0)),
    (lacks(LOGIT, "log-concave"), "below_a_chord", n(1), n(0), n(1)),
    (lacks(LOGIT, "lemma-1"), "unequal_chords", n(1), n(-1), n(0), n(1)),
    (lacks(NORMAL, "condition-2"), "heavy_tail", n(0), 1),
    (at_most(LOGIT, "C1", R(73, 100)), "discrepancy", None),
    (at_most(LOGIT, "C1", R(73, 100)), "discrepancy", n(0)),
    (at_most(LOGIT, "C2", R(73, 100)), "bounded_throughout", n(1)),
    (at_most(LOGIT, "C2", R(73, 100)), "bounded_throughout", n(R(1, 2))),
    (at_most(LOGIT, "C2", R(737, 1000)), "bounded_throughout", None),
    (at_most(KINKED, "C3", 100), "bounded_throughout", n(2)),
    (at_most(JUMPING, "C2", 100), "bounded_throughout", n(1)),
    (at_least(LOGIT, "C4", R(11, 100)), "bounded_throughout", n(2), (1, 1)),
    (at_least(LOGIT, "C4", R(11, 100)), "bounded_throughout", n(2), (9, 9)),
    (at_least(LOGIT, "C2", R(74, 100)), "reached_somewhere", 0, (), 1),
    (at_least(LOGIT, "C2", R(74, 100)), "reached_somewhere", 1, (), 9),
    (at_most(LOGIT, "C2", R(1, 10)), "reached_somewhere", 1, (), 1),
    (at_most(LOGIT, "C5", R(6, 10)), "by_its_moment", n(1), None, None),
    (at_most(LOGIT, "C5", R(61, 100)), "by_its_moment", n(R(1, 100)), None, None),
    (at_least(LOGIT, "C5", R(7, 10)), "by_its_moment", n(1), None, None),
    (at_least(NORMAL, "C5", sp.oo), "by_a_heavy_tail", n(0), 1),
    (of_order(LOGIT, "C4", 1), "by_the_tails", "plain", n(1), (0, 1), ()),
    (of_order(LOGIT, "C4", sp.exp(-2 * M)), "by_the_tails", "plain", n(1), (0, 1), ()),
    (of_order(KINKED, "C3", 1), "by_the_tails", "plain", n(1), (0, 1), ()),
    (of_order("thurstone-mosteller", "C5", 1), "steady_norm", None),
]


COUNTS = as_link("weight = exp(-x^2/2); outcomes = integers")
TILTED = as_link("weight = 1; outcomes = {interval = 1}")
FREE = setting_of(as_link("davidson"))
STRICT, REPAIRED = "strictly-log-concave", "assumption-3-repaired"
SOMETIMES = MayLack(domain(), FREE.model, STRICT, FREE.parameters, FREE.where.conditions)
# One use of each branch of each rule, after the premises that its argument needs, in order.
NEEDS = [
    ("Ha", has(LOGIT, "log-concave"), "following", STRICT),
    ("Ho To", has(NORMAL, "assumption-1"), "unit_mass"),
    ("Ho", has(NORMAL, "assumption-2"), "symmetric"),
    ("Sl Re Va", has(NORMAL, "assumption-3"), "each_loss_fades"),
    ("Re Va Ho Ho Ho Ho", has(NORMAL, REPAIRED), "losing_fades", "noise", n(1)),
    ("Re Va Ha Sl", has(NORMAL, REPAIRED), "losing_fades", "family", None),
    ("Re Va To Sl", has(NORMAL, REPAIRED), "losing_fades", "formula", n(1)),
    ("Ev Ev Ho", about(Vanishes, LAPSE, n(-1), 1, False), "by_its_limit", n(1)),
    ("Ev Ev", about(Vanishes, LAPSE, n(-1), 1, False), "by_its_size"),
    ("Ha Ho Ev", about(Vanishes, COUNTS, n(-1), 1), "against_another", n(0)),
    ("Ha", has(LOGIT, "assumption-4"), "chances_are_bounded"),
    ("Re Bo", has(NORMAL, "assumption-4"), "densities_are_bounded"),
    ("Sl Sl", has(LOGIT, "log-concave"), "concave"),
    ("Ho Si Re Ho Re Ha", has(NORMAL, "lemma-1"), "exponential_family", n(2)),
    ("Re Re Ho", has(LOGIT, "condition-2"), "analytic"),
    ("Co Bo Co Bo Ho", has(LOGIT, "condition-2"), "bounded_score"),
    ("Ha Bo", has(TILTED, "condition-2"), "bounded_score"),
    ("Ho Ho Ha Co Ho Bo", has(NORMAL, "condition-2"), "light_tails", n(1), n(1)),
    ("Ha Ho Bo", has(COUNTS, "condition-2"), "light_tails", None, n(1)),
    ("Re Ho La", SOMETIMES, "for_parameters", ((*FREE.parameters, n(1)),)),
    ("La", lacks(LOGIT, "lemma-1"), "lacking_weaker", STRICT),
    ("Re Re Ho", lacks(NORMAL, "assumption-1"), "not_positive", n(1), n(0)),
    ("Re Re Re Si", lacks(LOGIT, "assumption-1"), "wrong_mass", n(0), None),
    ("Re Re Ho", lacks(NORMAL, "assumption-2"), "asymmetric", n(1), n(0)),
    ("Re Re Re Ho Ho Ho", lacks(NORMAL, "assumption-3"), "a_loss_rises", n(-1), n(0), n(1)),
    ("Re Re Re Re Re Si Si", lacks(LOGIT, REPAIRED), "losing_rises", n(0), n(1)),
    ("Re Ho Va", lacks(NORMAL, REPAIRED), "a_loss_lingers", n(-1)),
    ("Re Re Ev Ev", lacks(NORMAL, "assumption-4"), "unbounded", n(1), n(0), 1),
    ("Re Re Re Si", lacks(NORMAL, STRICT), "bending_up", n(1), n(0)),
    ("Re Re Co Ev", lacks(NORMAL, STRICT), "flat_at_a_cut", n(1), n(0)),
    ("Re Re Re Ho", lacks(NORMAL, STRICT), "below_a_chord", n(1), n(0), n(1)),
    ("Re Re Re Re Re Re Ho", lacks(NORMAL, "lemma-1"), "unequal_chords", n(1), n(2), n(0), n(1)),
    ("Re Re Ev", lacks(NORMAL, "condition-2"), "heavy_tail", n(0), 1),
    ("Re To Re Si", at_most(NORMAL, "C1", 1), "discrepancy", n(1)),
    ("Ho Ho Sl Sl", at_most(NORMAL, "C3", 1), "bounded_throughout", n(2)),
    ("Ho Sl Sl", at_most(COUNTS, "C3", 1), "bounded_throughout", None),
    ("Re Re", at_least(NORMAL, "C3", 1), "reached_somewhere", 0, (), 1),
    ("Ho Ho Ho Co To Si", at_most(NORMAL, "C5", 1), "by_its_moment", n(1), n(1), n(2)),
    ("Ho Ho Ho Co Co Si", at_most(LOGIT, "C5", 1), "by_its_moment", n(1), None, None),
    ("Ho Ho Re Re Si", at_least(LOGIT, "C5", 1), "by_its_moment", n(1), None, None),
    ("Ho Re Re Ev", at_least(NORMAL, "C5", sp.oo), "by_a_heavy_tail", n(0), 1),
    ("Co Re Re Si Si Si Re Si Si Si", about(Drifts, NORMAL, n(1), n(1)), "drifting", ((n(0),),)),
    (
        "Co Ho Ho Bo Ev Ev Re Re Si",
        of_order(NORMAL, "C3", 1),
        "by_the_tails",
        "noise",
        n(1),
        (0, 1),
        (),
    ),
    (
        "Co Re Si Si Re Bo Ho Bo Re Re Si",
        of_order(COUNTS, "C3", 1),
        "by_the_tails",
        "periodic",
        n(1),
        (0, 1),
        (n(0),),
    ),
    (
        "Co Co Bo Bo Ev Ev Ev Ev Ev Ev Ev",
        of_order(LOGIT, "C2", M),
        "by_the_tails",
        "plain",
        None,
        (0, 1),
        (),
    ),
    ("Ho Ho Ha Re Re Si", of_order(NORMAL, "C5", 1), "steady_norm", n(1)),
]
each_use = pytest.mark.parametrize("row", NEEDS, ids=lambda row: row[2])
# What a rule may prove, if that is more than its row names.
ALSO_PROVES = {
    "following": {"assumption-1", "log-concave"},
    "concave": {STRICT},
    "not_positive": {"log-concave", STRICT},
    "a_loss_lingers": {"assumption-3"},
    "bending_up": {"log-concave"},
    "below_a_chord": {"log-concave"},
    "bounded_throughout": {"C2"},
    "reached_somewhere": {"C2"},
    "by_the_tails": {"C2", "C3", "C4"},
}


def needs_of(claim, rule, *choices):
    """The first two letters of the premises' kinds, or None if the rule refuses."""
    try:
        return " ".join(type(p).__name__[:2] for p in proofs.premises_of(claim, rule, choices))
    except OutOfReachError:
        return None


@each_use
def test_a_rule_asks_for_all_that_its_argument_needs(row):
    assert needs_of(*row[1:]) == row[0]


@each_use
def test_a_rule_proves_no_other_check_and_takes_no_variable_for_a_number(row):
    _, claim, rule, *choices = row
    if hasattr(claim, "name") and rule != "for_parameters":
        for name in {*CHECKS, "C1", "C2", "C3", "C4", "C5"} - {
            claim.name,
            *ALSO_PROVES.get(rule, ()),
        }:
            assert needs_of(dataclasses.replace(claim, name=name), rule, *choices) is None, name
    # A closed form for a total is the one choice that may depend on y.
    is_total = rule in ("discrepancy", "by_its_limit", "by_its_moment") or "formula" in choices
    for index, choice in enumerate(choices[: 1 if rule == "by_its_moment" else 9 * (not is_total)]):
        if (moved := substituted_numbers(choice)) != choice:
            assert needs_of(claim, rule, *choices[:index], moved, *choices[index + 1 :]) is None


def substituted_numbers(choice):
    if type(choice) is tuple:
        return tuple(map(substituted_numbers, choice))
    return check_rules.Y if getattr(choice, "op", "") == "number" else choice


def test_every_rule_about_links_has_a_row():
    rules = {name for name, (_, rule) in proofs.RULES.items() if ".links." in rule.__module__}
    assert {row[2] for row in NEEDS} == rules


def found(claim, depth):
    if not isinstance(claim, Reaches):
        return find(claim, depth)
    point = tuple(zip(claim.variables, (n(0), n(-1)), strict=True))
    return apply(claim, attained, each=lambda exists, _: apply(exists, at_point, point))


def is_accepted(claim, rule, *choices):
    try:
        with budget(2):
            proofs.check(claim, apply(claim, proofs.RULES[rule][1], *choices, each=found))
    except (OutOfReachError, TimeLimitError):
        return False
    return True


@pytest.mark.parametrize("row", FORGED, ids=lambda row: row[1])
def test_a_forged_step_is_rejected(row):
    assert not is_accepted(*row)


def test_the_true_neighbours_of_forged_steps_are_accepted():
    assert is_accepted(at_least(LOGIT, "C2", R(73, 100)), "reached_somewhere", 1, (), 1)
    assert is_accepted(at_most(LOGIT, "C2", R(74, 100)), "bounded_throughout", n(1))
    assert is_accepted(lacks(SHIFTED, "assumption-2"), "asymmetric", n(1), n(3))


def test_a_parameter_cannot_be_taken_for_the_outcome():
    link = as_link("f(1) = logistic(y); f(-1) = logistic(-y)")
    claim = has(link, "assumption-3")
    moved = substituted(claim, {check_rules.Y: check_rules.Y + check_rules.LOSS[False]})
    with pytest.raises(OutOfReachError):
        proofs.premises_of(moved, "each_loss_fades", ())


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("f(1) = 1/2 + sqrt(y^2 - 14*y + 49) + y - 7; f(-1) = 1/2", "assumption-1"),
        ("f(1) = logistic(y) + exp(-300); f(-1) = logistic(-y)", "assumption-1"),
        ("cdf = logistic(y + atan(tan(y + 1)))", "assumption-3"),
        ("cdf = logistic(y + Piecewise((1, y == 12/7), (0, True)))", "assumption-2"),
    ],
)
def test_a_hidden_fault_is_refuted(spec, name):
    assert check(as_link(spec), name).status == "refuted"


@pytest.mark.parametrize("spec", ["noise = exp(-x^2/2)", HEAVY.replace("= l", "= 2*l")])
def test_a_link_whose_mass_is_2_or_more_has_no_finite_norm(spec):
    assert check(as_link(spec), "condition-2").status != "proved"


@pytest.mark.parametrize("reach", [Fraction(100, 3), sp.Float(R(100, 3), 40)])
def test_m_is_not_rounded_to_a_float(reach):
    assert abs(constants(as_link(LOGIT), reach).M - R(100, 3)) < R(1, 10**35)


@pytest.mark.parametrize("reach", [M, sp.I, math.nan, -1])
def test_m_is_a_number_in_its_range(reach):
    with pytest.raises(InputError, match="M is a number"):
        constants(as_link(LOGIT), reach)


def test_a_formula_from_sympy_keeps_its_digits_and_eulers_number():
    long = from_density({1: sp.Float("0.50000000000000000001", 30), -1: R(1, 2)})
    ranges = {"E": {"above": 0, "below": 4}}
    named = from_density({1: sp.E / 4, -1: 1 - sp.Symbol("E") / 4}, parameters=ranges)
    assert [check(link, "assumption-1").status for link in (long, named)] == ["refuted"] * 2


def test_a_flat_link_of_mass_2_has_the_norm_0():
    assert constants(as_link("f(1) = 1; f(-1) = 1")).C5.lower == 0


@pytest.mark.parametrize(
    ("ranges", "cause"), [("0 < a < 1; 1 < b < a", "No values"), ("a > 1; a > 0; b", "twice")]
)
def test_ranges_that_clash_are_refused(ranges, cause):
    with pytest.raises(InputError, match=cause):
        check(as_link(f"cdf = logistic(a*b*y); {ranges}"), "assumption-1")


def test_a_bound_with_cases_is_not_taken_for_a_line():
    ranges = {"a": {"above": 0}, "b": {"above": "Piecewise((a, a < 1), (a + 5, True))"}}
    link = from_density({1: "logistic(a*b*y)", -1: "logistic(-a*b*y)"}, parameters=ranges)
    with pytest.raises(InputError, match="Set a as well"):
        link.with_parameters({"b": 3})


def from_file(tmp_path, text):
    (tmp_path / "link.toml").write_text(text)
    return as_link(tmp_path / "link.toml")


def test_a_parameter_named_like_a_constant_has_its_own_cache_entry(tmp_path):
    for scale, status in (("exp(1)", "proved"), ("E", "refuted")):
        link = from_file(tmp_path, f'cdf = "logistic({scale}*y)"\n[parameters]\nE = {{}}')
        assert check(link, "assumption-3").status == status


def test_a_parameter_named_p_is_not_the_edge_probability(tmp_path):
    link = from_file(tmp_path, 'cdf = "logistic(p*y)"\n[parameters]\np = { above = 0 }')
    found = analyze_link(link, M="log(n)", p="log(n)^4/sqrt(n)")
    assert {verdict.status.value for verdict in found.conditions.values()} == {"undecided"}
    assert {symbol.name for symbol in found.deltas["as-proved"].free_symbols} == {*"Mnp", "p_n"}


def test_constants_may_jump_just_beyond_the_limit_of_m():
    tail = "exp((1 + {0}) + (1 + {0})^3/3)/4"
    cdf = f"({tail.format('y')}, y < -1), (1/2 + y/4, y <= 1), (1 - {tail.format('-y')}, True)"
    found = analyze_link(f"cdf = Piecewise({cdf})", M="1/n", p="1/2")
    assert (found.coverage.applies, found.conditions["as-proved"].status) == (True, "undecided")
    assert analyze_link(LOGIT, M="1/n", p="1/2").conditions["as-proved"].status == "proved"


@pytest.mark.parametrize(("reach", "chance"), [("-1/n", "1/2"), ("1", "1 + 1/n")])
def test_a_sequence_that_is_only_right_in_the_limit_is_refused(reach, chance):
    with pytest.raises(InputError, match="For large n"):
        analyze_link(LOGIT, M=reach, p=chance)


def test_on_bounded_outcomes_a_finite_norm_does_not_bound_the_score():
    link = from_density("y*exp(x*y)/(2*sinh(y))", {"interval": 1})
    checks = dict.fromkeys(CHECKS, Verdict(Status.PROVED, "Given.", ("Given.",)))
    checks["condition-2"] = Verdict(Status.UNDECIDED, "Given.")
    sizes = dict.fromkeys(("C3", "C4", "C5"), (Enclosure(1, 2), None))
    assert coverage_of(link, checks, sizes | {"C2": (None, sp.oo)}).applies is False


def test_a_link_with_many_levels_runs_out_of_time_quietly():
    result = run("link", "cumulative-logit:levels=201", "--seconds", "1", "--json")
    assert result.status == 0
    assert json.loads(result.out)["theorem_applies"] is not False


@needs_shared
def test_reference_links_that_mislead():
    folder = SHARED / "prover-cases" / "links"
    for stem, truths in json.loads((folder / "expected.json").read_text()).items():
        link = as_link(folder / f"{stem}.toml")
        for question, truth in truths.items():
            name, _, reach = question.partition("@")
            if truth == "depends":
                with pytest.raises(InputError, match="Cannot decide"):
                    link.numerics.vanishes([-1.0])
            elif reach:
                lower, upper = constants(link, int(reach), 2)[name]
                assert lower <= sp.N(truth, 30) <= upper, (stem, name)
                assert name != "C1" or 0 <= lower <= upper < math.inf
            elif name.startswith("order"):
                assert getattr(orders(link), name[-2:]) in (None, sp.S(truth))
            else:
                assert check(link, name).status == ("proved" if truth else "refuted"), (stem, name)
