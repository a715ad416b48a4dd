import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from chainproof import InputError
from chainproof.expressions.formula import FUNCTIONS
from chainproof.links import parse_formula, x, y

k = sp.Symbol("k", integer=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1 + 1e-3*y", sp.Rational(1, 10) + y / 1000),
        ("0.12345678901234567890123", sp.Rational(12345678901234567890123, 10**23)),
        ("-y^2/2", -(y**2) / 2),
        ("2^3^2", 512),
        ("1 - y - x", 1 - y - x),
        ("1/y/x*3", 3 / (x * y)),
        ("e^y +\n ln(2)", sp.exp(y) + sp.log(2)),
        ("Phi(y)", (1 + sp.erf(y / sp.sqrt(2))) / 2),
        ("besseli(abs(x), 2)", sp.besseli(abs(x), 2)),
        ("Sum(k*y, (k, 1, 4))", 10 * y),
        ("Sum(exp(-k^2), (k, -oo, oo))", sp.Sum(sp.exp(-(k**2)), (k, -sp.oo, sp.oo))),
        ("Piecewise((y, 0 < y <= 1), (2, True))", sp.Piecewise((y, (y > 0) & (y <= 1)), (2, True))),
        (
            "Piecewise((1, x == 0 or y > 1), (2, True))",
            sp.Piecewise((1, sp.Eq(x, 0) | (y > 1)), (2, True)),
        ),
    ],
)
def test_reads_exactly(text, expected):
    assert parse_formula(text, [x, y]) == expected


def test_a_power_with_a_long_decimal_exponent_is_quick_and_right():
    assert float(parse_formula("12^0.999999999999")) == pytest.approx(12**0.999999999999, rel=1e-14)


def test_declared_names_may_be_reserved_elsewhere():
    rate, shape = sp.symbols("lambda gamma")
    assert parse_formula("lambda*gamma(gamma)", [rate, shape]) == rate * sp.gamma(shape)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("9^9^9", "exponent"),
        ("exp(10^9*log(2))", "exponent"),
        ("((1+y)^1000)^1000", "exponent"),
        ("Sum(9^9^k, (k, 1, 9))", "exponent"),
        ("((2*y)^1000)^1000", "digits"),
        ("exp(exp(exp(10)))", "digits"),
        ("1e999999999", "digits"),
        ("factorial(10**9)", "up to 400"),
        ("besseli(10^900, 10^900)", "up to 400"),
        ("Sum(y^k, (k, 1, 10^9))", "at most"),
        ("(" * 300 + "y" + ")" * 300, "nested"),
        ("-" * 5000 + "y", "nested"),
        ("exp(" * 50 + "y" + ")" * 50, "nested"),
        ("y+" * 6000 + "y", "longer"),
        ("1/0", "undefined"),
        ("y + sqrt(-1)", "not real"),
        ("asin(2)", "not real"),
        ("y.real", "not arithmetic"),
        ("y < 1", "not arithmetic"),
        ("(y for y in y)", "not arithmetic"),
        ("exp(y=1)", "not arithmetic"),
        ("__import__('os')", "not allowed"),
        ("2y", "products"),
        ("exq(y)", "Did you mean 'exp'"),
        ("z", "Unknown symbol 'z'"),
        ("exp(y, 2)", "takes 1"),
        ("Piecewise(y)", "pairs"),
        ("0x10", "decimal"),
        (" ", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_refuses_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_formula(text, [x, y])


def test_text_is_never_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        parse_formula("open(chr(97), chr(119))")
    assert not list(tmp_path.iterdir())


TOKENS = [*"xyk019()+-*/^,.<>=&| ", "**", "oo", "True", "1e9", "pi", "lambda", "if", *FUNCTIONS]
ATOMS = st.sampled_from(["x", "y", "0", "1", "-1", "9", "0.5", "1000", "10^900", "pi"])
GRAMMATICAL = st.recursive(
    ATOMS,
    lambda part: (
        st.builds("({}){}({})".format, part, st.sampled_from("+-*/^"), part)
        | st.builds("{}({})".format, st.sampled_from(FUNCTIONS), part)
        | st.builds("{}({}, {})".format, st.sampled_from(FUNCTIONS), part, part)
        | st.builds("Piecewise(({}, {} < {}), (1, True))".format, part, part, part)
        | st.builds("Sum({}*k, (k, 0, {}))".format, part, st.sampled_from(["3", "oo"]))
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.text(max_size=20) | st.lists(st.sampled_from(TOKENS)).map("".join) | GRAMMATICAL)
def test_any_text_gives_a_formula_or_a_short_refusal(text):
    try:
        formula = parse_formula(text, [x, y])
    except InputError as error:
        assert len(str(error)) < 400
    else:
        assert isinstance(formula, sp.Expr)
        assert formula.free_symbols <= {x, y}
