"""What is printed for Coq reads back as the same term, and users' text stays in its comment."""

import re
import subprocess

import pytest
from flint import fmpq, fmpz
from hypothesis import example, given
from hypothesis import strategies as st

from chainproof.expressions.terms import add, call, multiply, number, power, rewritten, variable
from chainproof.formal import LIBRARY
from chainproof.formal.syntax import comment_text, coq_text, wrapped

Y = variable("y")
HUGE = fmpz(10) ** 300 + 7
# Stand-ins, so that values are exact. No two agree, and none is symmetric in its arguments.
FUNCTIONS = {
    "exp": lambda a: a * a + a + 3,
    "ln": lambda a: a * a - a + 5,
    "cosh": lambda a: 2 * a * a + a + 7,
    "Rpower": lambda a, b: a * a + 2 * b * b + b + 1,
}
POINT = fmpq(-17, 23)


def value(term):
    parts = [value(argument) for argument in term.args]
    match term.op:
        case "number":
            return term.value
        case "variable":
            return POINT
        case "add":
            return sum(parts)
        case "multiply":
            return multiply(*map(number, parts)).value
        case "power":
            return parts[0] ** term.value
    if term.value == "root":
        return FUNCTIONS["Rpower"](parts[0], 1 / parts[1])
    return FUNCTIONS[{"log": "ln", "real_power": "Rpower"}.get(term.value, term.value)](*parts)


def read(text):
    """The value of Coq's text, by its levels: application 10, ^ 30, unary - 35, * / 40, + - 50."""
    tokens = [*re.findall(r"\w+|\S", text), "end"][::-1]
    levels = {"^": 30, "*": 40, "/": 40, "+": 50, "-": 50}

    def term(level):
        token = tokens.pop()
        if token == "(":
            left = term(50)
            assert tokens.pop() == ")"
        elif token == "-":
            assert level >= 35
            left = -term(35)
        elif token in FUNCTIONS:
            assert level >= 10
            left = FUNCTIONS[token](*(term(0) for _ in range(1 + (token == "Rpower"))))
        else:
            left = POINT if token == "y" else fmpq(fmpz(token))
        while levels.get(tokens[-1], 99) <= level:
            operator = tokens.pop()
            right = term(levels[operator] - 1)
            if operator in "+-":
                left = left + right if operator == "+" else left - right
            elif operator in "*/":
                left = left * right if operator == "*" else left / right
            else:
                left = left ** int(right)
        return left

    found = term(50)
    assert tokens == ["end"]
    return found


whole_numbers = st.integers(-9, 9) | st.integers(-(10**400), 10**400)
numbers = st.builds(lambda p, q: number(fmpq(p, abs(q) + 1)), whole_numbers, whole_numbers)
terms = st.recursive(
    numbers | st.just(Y),
    lambda inner: st.one_of(
        st.builds(add, inner, inner, inner),
        st.builds(multiply, inner, inner),
        inner.map(lambda term: -term),
        st.builds(power, inner.filter(value), st.sampled_from([-3, -1, 2])),
        st.builds(call, st.sampled_from(["exp", "log", "cosh"]), inner),
        st.builds(call, st.just("real_power"), inner, inner),
        st.builds(call, st.just("root"), inner, st.sampled_from([2, 3])),
    ),
    max_leaves=8,
)
AWKWARD = [
    number(fmpq(-HUGE, 3)),
    number(fmpq(-1, HUGE)) * Y - (Y - number(fmpq(2, 3))),
    -(Y**2) - (-Y - 1) ** 3 / (Y - 2) ** 2 / 7,
    1 / call("exp", -Y) - call("log", number(fmpq(-3, 4))) ** 2,
    power(1 / (Y + 1), -1) * call("root", Y - 1, 3) ** -2,
    call("real_power", number(-2), -Y) - (Y + (1 - Y * Y)),
]


@given(terms)
@example(add(*AWKWARD))
@example(number(fmpq(-(HUGE**20), HUGE**19 + 1)))  # More digits than Python will print.
def test_round_trip(term):
    assert read(wrapped(coq_text(term))) == value(term)


@pytest.mark.coq
def test_round_trip_through_coq(tmp_path):
    """Coq reads each text as a real term and as a formula, and prints the formula back."""
    (tmp_path / "LinkFormulas.v").write_text((LIBRARY / "LinkFormulas.v").read_text())
    lines = ["From Coq Require Import Reals.", "Require Import LinkFormulas."]
    texts = list(enumerate(map(coq_text, AWKWARD)))
    lines += [f"Definition real_{i} (y : R) : R := ({text})%R." for i, text in texts]
    lines += ["Module Typed.", "Import Syntax."]
    lines += [f"Definition formula_{i} : formula := {text}." for i, text in texts]
    lines += ["End Typed.", "Set Printing Depth 1000."]
    for i, _ in texts:
        lines += [
            f"Goal Typed.formula_{i} = ltac:(formula_for (real_{i} any_y)). reflexivity. Qed.",
            f"Eval compute in Typed.formula_{i}.",
        ]
    (tmp_path / "Trip.v").write_text("\n".join(lines))
    for name in ("LinkFormulas.v", "Trip.v"):
        done = subprocess.run(["coqc", name], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    def formula(tokens):
        head = next(tokens)
        operations = {
            "Number": lambda: number(fmpz(next(tokens))),
            "Y": lambda: Y,
            "Add": lambda: formula(tokens) + formula(tokens),
            "Mul": lambda: formula(tokens) * formula(tokens),
            "Opp": lambda: -formula(tokens),
            "Inv": lambda: 1 / formula(tokens),
            "Pow": lambda: formula(tokens) ** int(next(tokens)),
            "Exp": lambda: call("exp", formula(tokens)),
            "Ln": lambda: call("log", formula(tokens)),
        }
        return operations[head.title()]()

    def by_definition(node):
        if node.op != "call" or node.value not in ("root", "real_power"):
            return node
        base, power = node.args
        return call("exp", (1 / power if node.value == "root" else power) * call("log", base))

    printed = re.findall(r"=(.*?): formula", done.stdout, re.DOTALL)
    back = [formula(iter(re.findall(r"-?\w+", text.replace("Syntax.", "")))) for text in printed]
    assert list(map(value, back)) == [value(rewritten(term, by_definition)) for term in AWKWARD]


@given(st.text('(*)"\n\\ aé') | st.text())
def test_text_cannot_leave_its_comment(text):
    safe = comment_text(text)
    assert safe.isascii()
    assert safe.isprintable()
    assert not re.search(r'\(\*|\*\)|"', safe)
