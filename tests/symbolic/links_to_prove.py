"""Links with properties known by argument. The labels are model-labelled.

The letters follow `symbolic.CHECKS`: T is true, F false, and a dash is left unasked.
"""

from chainproof.links import from_cdf, from_density, from_exponential_family, from_noise

POSITIVE = {"a": {"above": 0}}
LAPLACE = "Piecewise((exp(y)/2, y < 0), (1 - exp(-y)/2, True))"


def binary(win, **parameters):
    return from_density({1: win, -1: f"1 - ({win})"}, parameters=parameters)


def three_way(win, tie, loss, **parameters):
    total = f"({win} + {tie} + {loss})"
    masses = {1: win, 0: tie, -1: loss}
    return from_density({k: f"({m})/{total}" for k, m in masses.items()}, parameters=parameters)


LINKS = {
    "scaled logit": (lambda: from_cdf("logistic(a*y)", parameters=POSITIVE), "TTTTTTTTT"),
    "scaled probit": (lambda: from_cdf("Phi(y/a)", parameters=POSITIVE), "TTTTTTTFT"),
    "reversed logit": (lambda: from_cdf("logistic(-y)"), "TTFFTTTTT"),
    "biased logit": (lambda: from_cdf("logistic(y + 1/1000000)"), "TFTTTTTTT"),
    "any slope": (lambda: binary("logistic(a*y)", a={}), "TTFFTTF-T"),
    "algebraic cdf": (lambda: from_cdf("(1 + y/sqrt(1 + y^2))/2"), "TTTTTFFFT"),
    "softsign": (lambda: from_cdf("(1 + y/(1 + Abs(y)))/2"), "TTTTTFFFT"),
    "cubic logit": (lambda: from_cdf("logistic(y + y^3)"), "TTTTTFFFT"),
    "mild cubic logit": (lambda: from_cdf("logistic(1.5976*y + 0.070566*y^3)"), "TTTTTTTFT"),
    "sinh logit": (lambda: from_cdf("logistic(sinh(y))"), "TTTTT--FT"),
    "wavy logit": (lambda: from_cdf("logistic(y + sin(y)/10)"), "TTTTTFFFT"),
    "folding logit": (lambda: from_cdf("logistic(y + 2*sin(y))"), "TTFFTFFFT"),
    "mixture": (lambda: from_cdf("(logistic(y - 3) + logistic(y + 3))/2"), "TTTTTFFFT"),
    "close mixture": (lambda: from_cdf("(Phi(y - 1/2) + Phi(y + 1/2))/2"), "TTTTTTTFT"),
    "far contamination": (
        lambda: from_cdf("(1 - 1e-40)*logistic(y) + 1e-40*logistic(y/2)"),
        "TTTTTFFFT",
    ),
    "tiny lapse": (lambda: from_cdf("1e-30 + (1 - 2e-30)*Phi(y)"), "TTFFTFFFT"),
    "free lapse": (
        lambda: binary("a + (1 - 2*a)*logistic(y)", a={"above": 0, "below": "1/2"}),
        "TTFFTFFFT",
    ),
    "narrow bump": (
        lambda: from_cdf("logistic(y + 1e-9*(exp(-1e10*(y - 7.3)^2) - exp(-1e10*(y + 7.3)^2)))"),
        "TTTTTFFFT",
    ),
    "clipped": (lambda: from_cdf("Min(1, Max(0, 1/2 + y/4))"), "TTTTT-F--"),
    "linear": (lambda: from_cdf("1/2 + y/4"), "FTFFFFF--"),
    "step": (lambda: binary("logistic(y + sign(y))"), "TTTTTFF--"),
    "convex kink": (lambda: from_cdf("logistic(2*y - Max(-1, Min(1, y)))"), "TTTTTFF--"),
    "laplace ties": (lambda: from_cdf(LAPLACE, ["a"], parameters=POSITIVE), "TTTTTTFFT"),
    "secant scale": (lambda: from_cdf("2*atan(exp(y))/pi", ["1/2", "2"]), "TTFTTTTFT"),
    "gumbel ties": (lambda: from_cdf("exp(-exp(-y))", ["1"]), "TFTTTTTFT"),
    "cauchy ties": (lambda: from_cdf("1/2 + atan(y)/pi", ["1"]), "TTTTTFFFT"),
    "constant tie": (lambda: three_way("exp(y)", "a", "exp(-y)", a={"above": 0}), "TTTTTTTTT"),
    "negative tie": (lambda: three_way("exp(y)", "a", "exp(-y)", a={"above": -1}), "FT-F-FF--"),
    "gaussian tie": (lambda: three_way("exp(y)", "exp(-y^2)", "exp(-y)"), "TTTTTTFFT"),
    "binomial": (
        lambda: from_exponential_family("binomial(6, x + 3)", range(-3, 4)),
        "TTFTTTTTT",
    ),
    "laplace noise": (lambda: from_noise("exp(-Abs(x)/a)/(2*a)", parameters=POSITIVE), "TTFTTTFFT"),
    "cauchy noise": (lambda: from_noise("1/(pi*(1 + x^2))"), "TTFTTFFFT"),
    "secant noise": (lambda: from_noise("1/(pi*cosh(x))"), "TTFTTTTFT"),
    "gumbel noise": (lambda: from_noise("exp(-x - exp(-x))"), "TFFTTTTFF"),
    "quartic noise": (lambda: from_noise("exp(-x^4)/(2*gamma(5/4))"), "TTFTTTFFF"),
    "cubic noise": (lambda: from_noise("exp(-Abs(x)^3)/(2*gamma(4/3))"), "TTFTTTFFF"),
    "two-humped noise": (lambda: from_noise("x^2*exp(-x^2/2)/sqrt(2*pi)"), "TTFTTFFF-"),
    "subbotin noise": (lambda: from_noise("exp(-Abs(x)^(3/2))/(2*gamma(5/3))"), "TTFTTTTFT"),
    "student noise": (lambda: from_noise("2/(pi*sqrt(3)*(1 + x^2/3)^2)"), "TTFTTFFFT"),
    "mixed noise": (
        lambda: from_noise("(exp(-(x - 1/2)^2/2) + exp(-(x + 1/2)^2/2))/(2*sqrt(2*pi))"),
        "TTFTTTTFT",
    ),
    "unnormalised noise": (lambda: from_noise("exp(-x^2/2)/2.5066"), "FTF-TTTFT"),
    "doubled mean": (lambda: from_density("exp(-(x - 2*y)^2)/sqrt(pi)", "real"), "TTFTTTTTT"),
    "skew normal": (lambda: from_density("2*exp(-x^2/2)*Phi(x*y)/sqrt(2*pi)", "real"), "TTTTTTFF-"),
    "tilted interval": (lambda: from_density("(1 + x*tanh(y))/2", {"interval": 1}), "TTFFTFFFT"),
    "truncated normal": (
        lambda: from_density(
            "exp(-(x - y)^2/2)/(sqrt(2*pi)*(Phi(2 - y) - Phi(-2 - y)))", {"interval": 2}
        ),
        "TTFTFTTTT",
    ),
    "parabolic weight": (
        lambda: from_exponential_family("1 - x^2", {"interval": 1}),
        "TTFTTTTTT",
    ),
    "growing spread": (
        lambda: from_density("exp(-(x - y)^2/(2 + 2*y^2))/sqrt(2*pi*(1 + y^2))", "real"),
        "TTFTTFFFF",
    ),
    "discrete laplace": (
        lambda: from_density("exp(-Abs(x - y))/Sum(exp(-Abs(k - y)), (k, -oo, oo))", "integers"),
        "TTF-TFF--",
    ),
    "peaked lattice": (
        lambda: from_exponential_family("exp(-x^2 - Abs(x))", "integers"),
        "TTFTTTTTT",
    ),
    "tilted lattice": (lambda: from_exponential_family("exp(-x^2)", "integers"), "TTFTTTTTT"),
    "short skellam": (
        lambda: from_density("exp(-2*cosh(y) + x*y)*besseli(Abs(x), 1)", "integers"),
        "FTF--TT-F",
    ),
}
