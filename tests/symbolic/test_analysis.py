import json
import math
import re
import shutil
import subprocess

import mpmath
import pytest
import sympy as sp
from support import SHARED, needs_shared, run

from chainproof import InputError, analyze_link, as_link, report
from chainproof.expressions.terms import ONE, OutOfReachError
from chainproof.links import from_cdf, from_density, from_noise
from chainproof.links.link import y
from chainproof.links.properties import bounds, extremes
from chainproof.links.properties import closed_forms as deriving
from chainproof.links.properties.checks import check, with_null_set
from chainproof.links.properties.setting import setting_of
from chainproof.report import latex_analysis
from chainproof.report.link_typesetting import as_sentence
from chainproof.symbolic import M, closed_forms, constants, rate_factor

ORDINAL = "cdf=logistic(y); thresholds=[a,b]; a>0; b>a"
LAPLACE = "cdf=Piecewise((exp(y)/2, y < 0), (1 - exp(-y)/2, True))"
SCALED = "cdf=logistic(k*y); thresholds=[1/3]; k>0"
TOLERANCES = {"C1": 1e-9, "C2": 1e-9, "C3": 1e-9, "C4": 1e-9, "C5": 1e-6}


def assert_encloses(found, name, exact):
    enclosure = found[name]
    assert enclosure.lower <= float(exact) <= enclosure.upper, name
    assert enclosure.is_tight(TOLERANCES[name]), name


@needs_shared
def test_reference_constants():
    for row in json.loads((SHARED / "links/constants.json").read_text()):
        link = as_link(row["link"]).with_parameters(row["params"])
        for name in TOLERANCES:
            assert_encloses(constants(link, row["M"]), name, row[name])
    for stem, labels in json.loads((SHARED / "links/expected.json").read_text()).items():
        for name, exact in labels["constants_at_M_1"].items():
            if exact is not None:
                assert_encloses(constants(as_link(SHARED / f"links/{stem}.toml")), name, exact)


def test_probit_far_into_the_tail():
    found = constants(as_link("thurstone-mosteller"), 10)
    with mpmath.workdps(60):
        low, left, right = (mpmath.npdf(z) / mpmath.ncdf(z) for z in (-10, -11, 11))
        for name, exact in {
            "C2": low,
            "C3": left * (left - 11),
            "C4": right * (right + 11),
        }.items():
            assert_encloses(found, name, exact)


def test_a_window_of_one_point():
    assert_encloses(constants(as_link("bradley-terry"), 0), "C2", 0.5)


def test_the_norm_on_an_interval_makes_the_worst_moment_2():
    link = from_density("y*exp(x*y)/(2*sinh(y))", {"interval": 1})
    norm = constants(link, 1).C5
    assert norm.is_tight(1e-6)

    def moment(at):
        mean = mpmath.coth(at) - 1 / at
        tilted = mpmath.quad(lambda z: mpmath.exp(z * at + ((z - mean) / norm.upper) ** 2), [-1, 1])
        return tilted * at / (2 * mpmath.sinh(at))

    assert 2 - 1e-5 < max(moment(mpmath.mpf(j) / 100) for j in range(60, 90)) <= 2


def test_zero_infinite_and_unknown_constants():
    logistic = constants(from_noise("exp(-x)/(1 + exp(-x))^2"))
    assert_encloses(logistic, "C2", 1)
    assert logistic.C4 == (0, 0)
    assert (math.inf, math.inf) == constants(from_noise("exp(-x - exp(-x))")).C5
    assert constants(from_noise("exp(-Abs(x))/2")).C3.upper == math.inf
    # Towards y = -2, where f reaches 0, g = 1/(2 + y) grows without bound.
    assert (math.inf, math.inf) == constants(from_cdf("Min(1, Max(0, 1/2 + y/4))"), 3).C2


@pytest.mark.parametrize(("name", "threshold"), [("davidson", 4), ("rao-kupper", 2 + sp.sqrt(3))])
def test_closed_forms_move_with_the_peak(name, threshold):
    link = as_link(name)
    theta, forms = link.parameters[0].symbol, closed_forms(link, seconds=30)
    assert forms["C3"].args[0].cond == (theta <= threshold)
    for value, reach in [(2, 1), (5, 4), (9, sp.Rational(1, 2))]:
        found = constants(link.with_parameters({"theta": value}), reach)
        for constant in ("C1", "C2", "C3", "C4"):
            assert_encloses(
                found, constant, forms[constant].subs({theta: value, M: reach}).evalf(30)
            )


@pytest.mark.parametrize(
    ("name", "order"),
    [
        ("bradley-terry", sp.exp(2 * M)),
        ("thurstone-mosteller", sp.exp(M**2 + 2 * M) / M),
        ("rao-kupper", sp.exp(2 * M)),
        ("davidson", sp.exp(M)),
        ("normal", 1),
    ],
)
def test_rates_of_the_five_models(name, order):
    assert rate_factor(as_link(name)) == order


@pytest.mark.parametrize(
    ("p", "reach", "verdicts"),
    [
        ("log(n)^3/n", 1, ["proved", "proved", "proved"]),
        ("log(n)^2.5/n", 1, ["proved", "proved", "refuted"]),
        ("log(n)/n", 1, ["refuted", "refuted", "refuted"]),
        ("n^(-1/2)", "log(n)/10", ["proved", "proved", "proved"]),
        ("n^(-1/2)", "log(n)/4", ["proved", "refuted", "refuted"]),
    ],
)
def test_conditions_along_sequences(p, reach, verdicts):
    conditions = analyze_link("bradley-terry", reach, p).conditions
    assert [verdict.status for verdict in conditions.values()] == verdicts


@pytest.mark.parametrize(
    ("link", "theorem", "words"),
    [
        ("davidson", "Theorem 3.2", "applies"),
        ("normal", "Theorem 3.3, with Assumption 3 repaired", "only Assumption 3 as printed"),
        ("cumulative-logit:levels=5", "Theorem 3.2, with Assumption 3 repaired", "only"),
        ("noise=1/(pi*cosh(x))", None, "C4 > 0"),
        ("cdf=1/2+atan(y)/pi", None, "strictly-log-concave"),
    ],
)
def test_which_theorem_applies(link, theorem, words):
    found = run("link", link, "--json").json
    assert (found["theorem_applies"], found["theorem"]["name"]) == (theorem is not None, theorem)
    assert words in found["theorem"]["reason"]


def test_the_command_gives_both_kinds_of_constant():
    found = run("link", "normal:sigma=2", "--M", "4.48", "--json").json["constants"]
    assert found["C2"] == {"lower": "inf", "upper": "inf", "closed_form": "oo", "confirmed": True}
    assert found["C5"]["lower"] < math.sqrt(2 / 3) < found["C5"]["upper"]
    assert all(constant["confirmed"] for constant in found.values())
    assert run("link", "normal", "--json").json["constants"]["C3"]["lower"] is None
    assert "Prékopa" in run("link", "thurstone-mosteller", "--steps").out


@pytest.mark.parametrize(
    "options",
    [
        ["--M", "-1"],
        ["--M", "1e9"],
        ["--M", "log(n)"],
        ["--p", "2"],
        ["--p", "-1/n"],
        ["--seconds", "0"],
    ],
)
def test_bad_options_are_refused(options):
    assert run("link", "davidson", *options).status == 2


def test_constants_need_every_parameter():
    with pytest.raises(InputError, match="theta"):
        constants(as_link("davidson"))


def test_plots_show_the_link(tmp_path):
    line = report.plot_curvature("bradley-terry").lines[0]
    assert min(line.get_ydata()) == pytest.approx(-0.25)
    assert run("link", "bradley-terry", "--plot", tmp_path / "link.png").status == 0
    assert (tmp_path / "link.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")
def test_latex_compiles_within_the_margins_whatever_the_names(tmp_path):
    link = from_cdf(
        sp.Symbol("a_b_c") * y / (2 + 2 * abs(sp.Symbol("a_b_c") * y)) + sp.S.Half,
        parameters={"a_b_c": {"above": 0}},
        name="50% $a_b$ \\input{x} 象",
    )
    links = (link, "davidson", ORDINAL, "thurstone-mosteller", "normal:sigma=2", "rao-kupper")
    links += (LAPLACE, "cdf=1/2+atan(y)/pi", "cdf=1-exp(-exp(y))", "noise=exp(-x)/(1 + exp(-x))^2")
    links += ("cdf=logistic(θ*y); thresholds=[my_cut]; my_cut>0; θ>0", "davidson:theta=6")
    body = "".join(report.latex_analysis(analyze_link(each)) for each in links)
    assert r"\input" not in body
    page = r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    (tmp_path / "page.tex").write_text(page)
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "page.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert "Overfull" not in (tmp_path / "page.log").read_text(errors="replace")


def test_constants_are_tight_across_a_removable_singularity_of_high_order():
    found = constants(as_link("weight=1 - x^2; outcomes={interval=1}"), M=1)
    # The variance of x is greatest at y = 0.
    assert found.C3.lower <= 1 / 5 <= found.C3.upper
    assert found.C3.is_tight(1e-9)
    assert found.C4.is_tight(1e-9)


def test_a_kink_keeps_its_slope_when_M_is_0():
    found = constants(as_link("cdf=1/2 + sign(y)*(1 - exp(-Abs(y)))/2"), M=0)
    assert found.C2.lower <= 1 <= found.C2.upper


def test_M_is_used_or_refused_but_never_replaced():
    assert 1 - sp.erf(30) == analyze_link("bradley-terry", M="1 - erf(30)").M
    for reach in ("Sum(1/k^2, (k, 1, oo))", "log(6) - log(2) - log(3)", "erf(30) - 1"):
        with pytest.raises(InputError, match="M is a number"):
            analyze_link("bradley-terry", M=reach)


def test_a_formula_stands_where_no_plain_value_of_a_parameter_can_be_typed():
    found = analyze_link("cdf = logistic(2^a*y); a > 2000")
    (a,) = found.link.parameters
    assert sp.simplify(found.constants["C3"].closed_form - 4**a.symbol / 4) == 0


def test_no_rate_is_given_where_no_theorem_applies():
    found = analyze_link("density=exp(-(x - y)^2/2)/2; outcomes=real")
    rate = found.to_dict()["rate"]
    assert found.orders.C3 == 1
    assert {rate["order"], rate["existence"], *rate["delta"].values()} == {None}
    assert "Delta_n" not in str(found) + report.latex_analysis(found)
    assert not found.information


@pytest.mark.parametrize(
    ("link", "values"),
    [
        ("bradley-terry", [1 / 4, math.e / (1 + math.e) ** 2]),
        ("normal:sigma=2", [1 / 4, 1 / 4]),
        ("noise=exp(-x)/(1 + exp(-x))^2", [1 / 3, 1 / 3]),
    ],
)
def test_the_fisher_information_is_computed_and_not_proved(link, values):
    found = analyze_link(link).to_dict()["fisher_information"]
    assert found["proved"] is False
    assert [entry["value"] for entry in found["values"]] == pytest.approx(values)


def test_closed_forms_are_short_and_no_constant_is_left_blank():
    found = analyze_link(ORDINAL)
    assert found.in_terms_of_M("C2") == "logistic(M + b)"
    assert found.to_dict()["constants"]["C2"]["closed_form"] == "1/(exp(-M - b) + 1)"
    assert found.in_terms_of_M("C5") == "no closed form found; at most C2/sqrt(log(2))"
    assert analyze_link("thurstone-mosteller").in_terms_of_M("C2") == "phi(M)/Phi(-M)"


def test_a_branch_that_needs_a_negative_M_is_dropped():
    # The peak of |g_2| is at |y| < 1, which every window holds.
    assert closed_forms(as_link("davidson:theta=41/10"))["C3"].is_Rational


def test_a_wrong_simplification_is_not_accepted(monkeypatch):
    monkeypatch.setattr(deriving, "simplified", lambda _, formula: 2 * formula)
    assert deriving.closed_form(as_link("cdf=logistic(7*y)"), "C3") == sp.Rational(49, 4)


def test_a_failure_at_the_ends_alone_holds_almost_everywhere():
    link = from_density("y*exp(x*y)/(2*sinh(y))", {"interval": 1})
    verdict = with_null_set(link, "assumption-4", check(link, "assumption-4"), 10)
    assert (verdict.status, verdict.evidence) == ("refuted", {"almost_everywhere": True})
    inside = with_null_set(link, "assumption-3", check(link, "assumption-3"), 10)
    assert (inside.status, inside.evidence) == ("refuted", {})


def test_the_proposition_proves_each_part():
    written = report.latex_analysis(analyze_link("bradley-terry"))
    proof = written.split("Proof.")[1]
    for words in ("Assumption 4", "The second derivative", "whose derivative", "The rate."):
        assert words in proof


@pytest.mark.parametrize(
    ("link", "name", "said"),
    [
        ("bradley-terry", "C4", ["h never rises for y > 0", "So C4 is h(M + 1)."]),
        ("thurstone-mosteller", "C3", ["h never falls on the whole line", "ball arithmetic"]),
        ("davidson", "C3", ["u = cosh(y/2)", "theta/2 - 4/theta", "the value at u = u_0"]),
        (ORDINAL, "C4", ["-g_2(2; y) - h(y)", "-g_2(0; -y) - h(y)", "So C4 is h(M + 1)."]),
        (LAPLACE, "C3", ["the limit of h as y tends to 0"]),
    ],
)
def test_a_reader_is_shown_where_an_extremum_lies(link, name, said):
    told = " ".join(map(str, extremes.Curves(as_link(link)).of_value(name)))
    assert [words for words in said if words not in told] == []


def test_no_argument_is_written_from_a_wrong_guess(monkeypatch):
    curves = extremes.Curves(as_link("cdf=logistic(y); thresholds=[1/2]"))
    with pytest.raises(OutOfReachError):
        list(curves.of_bound("C3", sp.Rational(2, 5)))
    guess = extremes.guessed.guess
    (summit,) = guess(curves.where, curves.model, "C4")[1]
    wrong = next(c for c in curves._curves("C4").values() if c.term is not summit.curve.term)
    monkeypatch.setattr(extremes.guessed, "guess", lambda *_: (0, [summit._replace(curve=wrong)]))
    with pytest.raises(OutOfReachError):
        list(curves.of_value("C4"))


@pytest.mark.parametrize(
    ("formula", "written"),
    [
        ("-(x + 1)*y", r"- (x + 1) \, y"),
        ("C2/b'", "C^{(2)} / b'"),
    ],
)
def test_a_formula_keeps_its_brackets(formula, written):
    assert as_sentence(f"So {formula}.", set()) == f"So ${written}$."


@pytest.mark.parametrize(
    ("link", "name", "words"),
    [
        (ORDINAL, "C3", "at most 1/2 for every M"),
        ("cdf=1-exp(-exp(y))", "C4", "at least 63*exp(2*M - E*exp(M))/10 for M >= 1"),
        ("cdf=1/2+atan(y)/pi", "C4", "equal to 0 for M >= 1"),
    ],
)
def test_a_constant_with_no_formula_has_a_bound_that_holds(link, name, words):
    found = analyze_link(link)
    assert words in found.in_terms_of_M(name)
    bound = found.constants[name].bound
    assert found.to_dict()["constants"][name]["bound"]["from_M"] == int(bound.start)
    instance = found.link.with_parameters({"a": 0.125, "b": 0.25} if link == ORDINAL else {})
    for reach in (1, 3):
        lower, upper = constants(instance, reach)[name]
        assert bound.side * (bound.level.subs(M, reach) - (upper if bound.side > 0 else lower)) >= 0


@pytest.mark.parametrize(
    ("link", "name", "words"),
    [
        (SCALED, "C3", "at most k**2/2 for every M"),
        ("cdf=1/2+atan(y/s)/pi; s>0", "C2", "at most 73/(100*s) for every M"),
        ("adjacent-categories:levels=4", "C4", "at least w_1*exp(-M/2 - 1/2)/(16*(w_1 + 1)**2)"),
    ],
)
def test_a_bound_may_depend_on_a_free_parameter(link, name, words):
    link = as_link(link)
    bound, (free,) = bounds.bound_in_M(link, name, None, 10), link.parameters
    assert words in str(bound)
    for value in (sp.Rational(1, 20), 7):
        lower, upper = constants(link.with_parameters({free.name: value}), 2)[name]
        level = bound.level.subs({M: 2, free.symbol: value})
        assert bound.side * (level - (upper if bound.side > 0 else lower)) >= 0


def test_a_false_bound_is_not_accepted(monkeypatch):
    monkeypatch.setattr(bounds, "_multiples", lambda *_: [sp.Rational(2, 5)])
    assert bounds.bound_in_M(as_link("cdf=logistic(y); thresholds=[2/11]"), "C3", None, 5) is None


def test_steps_call_f_by_its_name():
    assert "f(-1; y) is the integral" in " ".join(check(as_link(ORDINAL), "log-concave").steps)
    assert check(as_link("normal"), "assumption-1").steps[1].startswith("Integral(f(s; y), ")


def test_steps_give_each_piece_its_derivative_and_each_sign_its_reason():
    assert "Where y > 0: The second derivative" in " ".join(
        check(as_link(LAPLACE), "log-concave").steps
    )
    assert "ball arithmetic" in check(as_link("cdf=1/2+atan(y)/pi"), "assumption-1").steps[0]


def test_a_refusal_writes_nothing(tmp_path):
    assert run("link", "bradley-terry", "--coq", tmp_path / "coq", "--p", "BAD").status == 2
    assert not list(tmp_path.iterdir())


def test_the_constants_take_a_formula_in_n():
    at_nine = constants("bradley-terry", "log(n)", n=9).C2
    assert at_nine.lower <= 0.9 <= at_nine.upper < 0.9 + 1e-9
    with pytest.raises(InputError, match="give n too"):
        constants("bradley-terry", "log(n)")


def test_a_finite_score_bounds_c5_on_the_whole_line():
    analysis = analyze_link("noise=exp(-abs(x)/s)/(2*s); s>0")
    assert "at most C2/sqrt(log(2))" in analysis.in_terms_of_M("C5")


def test_the_appendix_calls_no_sign_evident_that_its_formula_hides():
    text = latex_analysis(analyze_link("weight=exp(-x^2); outcomes=[-2,-1,0,1,2]"))
    assert "sign of each factor" not in text.partition("For $C^{(3)}$")[2].partition("For $C")[0]


def test_the_appendix_keeps_its_letters_apart_from_the_parameters():
    assert "least $s$" in latex_analysis(analyze_link("cdf=logistic(y); thresholds=[t]; t>0"))
    with pytest.raises(InputError, match="rename that parameter"):
        latex_analysis(analyze_link("cdf=logistic(g*y); g>0"))


@pytest.mark.parametrize("name", "sTu")
def test_the_steps_keep_their_letters_apart_from_a_parameter(name):
    link = f"density=exp(-(x-y)^2/(2*{name}^2))/({name}*sqrt(2*pi)); outcomes=real; {name}>0"
    steps = " ".join(step for v in analyze_link(link).checks.values() for step in v.steps)
    assert not re.search(rf"for {name} =|number {name}\b| in {name}\.|Let {name} =", steps)


def test_a_scale_does_not_hide_the_logistic():
    analysis = analyze_link("cdf=logistic(y/s); thresholds=[t]; s>0; t>0")
    assert analysis.in_terms_of_M("C2").startswith("logistic(")


def test_a_normal_link_typed_as_a_family_has_its_c5():
    analysis = analyze_link("weight=exp(-x^2/2); outcomes=real; statistic=2*x")
    assert analysis.constants["C5"].closed_form == 2 * sp.sqrt(sp.Rational(8, 3))


def test_a_bound_is_sought_where_few_draws_meet_the_ranges():
    link = as_link("cumulative-logit:levels=9")
    assert bounds._multiples(setting_of(link), "C3", ONE, 0)[0] >= sp.Rational(1, 4)


def test_a_quotient_of_exponentials_may_be_a_hyperbolic_function():
    assert "coth(M)" in analyze_link("weight=1; outcomes={interval=1}").in_terms_of_M("C2")
