import pytest
import sympy as sp
from prover import fuzzing, sum_fuzzing

from chainproof.expressions.primitives import FUNCTIONS, in_primitives
from chainproof.expressions.translation import term_of


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_no_answer_is_contradicted_by_high_precision(first):
    answers = {answer[1] for seed in range(first, first + 20) if (answer := fuzzing.run_case(seed))}
    assert answers & {"proved", "refuted"}


def test_the_fuzzer_reaches_every_function_of_the_table():
    built = [make(fuzzing.x) for make in fuzzing.UNARY.values()]
    terms = [term_of(e) for e in (*built, sp.Pow(fuzzing.x, fuzzing.y))]
    reached = set().union(*(term.kinds | in_primitives(term).kinds for term in terms))
    assert FUNCTIONS.keys() <= reached | fuzzing.UNARY.keys()


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_no_verdict_on_sums_is_contradicted_by_plain_evaluation(first):
    statuses = {sum_fuzzing.judged(seed, seconds=0.4) for seed in range(first, first + 20)}
    assert statuses >= {"proved", "refuted"}


@pytest.mark.parametrize("seed", [401220, 601106], ids=["a high power", "a stall with no place"])
def test_a_hard_case_ends_in_time_with_a_verdict(seed):
    assert fuzzing.run_case(seed)[0] == "relation_case"
