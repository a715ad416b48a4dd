"""Falsified forms of the claims that hold, and corrected forms of those that do not."""

import sympy as sp
from chainproof_checks.chain_notation import PRINTED_RATE, REPAIRED_RATE, L, eps

from chainproof.symbolic import M

PRINTED, REPAIRED = {"third": "assumption-3"}, {"third": "assumption-3-repaired"}
CAUCHY = "cdf = 1/2 + atan(y)/pi"
LAPLACE = "cdf = Piecewise((exp(y)/2, y < 0), (1 - exp(-y)/2, True))"
SKELLAM = "density = exp(x*y/2 - 2*cosh(y/2))*besseli(abs(x), 2); outcomes = integers"

VARIANTS = {
    "asm-1": {"link": "density = exp(x*y/2)/(2*cosh(y/2)); outcomes = [-1, 0, 1]"},
    "asm-2": {"link": "cdf = 1 - exp(-exp(y))"},
    "asm-3": {"link": "bradley-terry"},
    "asm-3-repaired": {"link": "cdf = 0.01 + 0.98*logistic(y)"},
    "asm-4": {"link": "density = y*exp(x*y)/(2*sinh(y)); outcomes = {interval = 1}"},
    "rem-1": {"middle": 2},
    "rem-2": {"mirror": lambda F: 1 - F**2},
    "sec-2.2-conn": {"share": 2},
    "cond-1": {"link": "bradley-terry", "either_way": True},
    "def-C1": {"link": "thurstone-mosteller"},
    "def-C1-repaired": {"link": "davidson:theta=1", "ties_count": False},
    "eq-3.2": {"factor": 1},
    "thm-3.1": {"margin": 1},
    "rem-3": {"link": "bradley-terry", "limit": sp.S.Half},
    "eq-3.3": {"rate": REPAIRED_RATE},
    "eq-3.3-repaired": {"rate": PRINTED_RATE},
    "cor-1": {"degree": L ** sp.Rational(5, 2)},
    "cor-1-follows": {"degree": L ** sp.Rational(5, 2)},
    "rem-5": {"gap": sp.S.Half},
    "rem-5-repaired": {"link": LAPLACE, "premise": "log-concave"},
    "rem-6": {"needed": sp.exp(L / 2)},
    "lem-1": {"factor": -2},
    "lem-1-note": {"unbounded": "bradley-terry"},
    "cond-2": {"link": SKELLAM},
    "thm-3.3": {"scale": 1e-6},
    "thm-3.3-repaired": {"multiple": sp.Rational(1, 8)},
    "rem-7": {"link": "davidson:theta=1"},
    "rem-7-repaired": PRINTED,
    "eq-4.1": {"models": [CAUCHY]},
    "cor-2": {"factor": sp.exp(M)},
    "cor-2-follows": {"factor": sp.exp(M)},
    "cor-3": {"factor": sp.exp((M + 1) ** 2)},
    "cor-3-follows": {"factor": sp.exp((M + 1) ** 2)},
    "cor-3-repaired": {"factor": sp.exp(M**2 + 2 * M) / M**2},
    "cor-3-repaired-follows": {"factor": sp.exp(M**2 + 2 * M) / M**2},
    "cor-3-window": {"narrow": sp.exp(M**2) / M**2},
    "sec-4.1-implies": {"power": sp.Rational(1, 4)},
    "sec-4.2-valid": REPAIRED,
    "sec-4.2-valid-repaired": PRINTED,
    "sec-4.2-reduce": {"scale": 2},
    "cor-4": {"factor": sp.exp(2 * M) / M},
    "cor-5": {"factor": sp.exp(M / 2)},
    "cor-4-follows": {"factor": sp.exp(2 * M) / M},
    "cor-5-follows": {"factor": sp.exp(M / 2)},
    "rem-8": REPAIRED,
    "rem-8-repaired": PRINTED,
    "eq-4.6": {"quantity": M * sp.exp(M) * eps**2},
    "eq-4.6-repaired": {"power": 1},
    "cor-6": {"rate": eps / sp.exp(L / 3)},
    "cor-6-follows": REPAIRED,
    "cor-6-repaired": {"rate": eps / sp.exp(L / 4)},
    "sec-5-range": {"reach": 1},
    "sec-5-conn": {"factor": 2},
    "sec-5-conn-repaired": {"factor": 1},
    "sec-5-nonexist": {"models": ["davidson:theta=1"]},
    "sec-5-nonexist-repaired": {"models": ["normal:sigma=1"]},
    "fig-1": {"factor": 4},
    "fig-2": {"factor": 4},
}
