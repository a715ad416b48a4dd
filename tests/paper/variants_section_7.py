"""For each claim of Section 7, a change to its statement that must change its verdict."""

import sympy as sp
from chainproof_checks import chain_growth as growth
from chainproof_checks import section_7_2_spectrum as spectrum
from chainproof_checks import section_7_4_proof_of_lemma_2 as lemma_2
from chainproof_checks import section_7_6_lemma_4 as lemma_4
from chainproof_checks import section_7_7_lemma_5 as lemma_5
from chainproof_checks import section_7_8_proof_of_lemma_5 as steps
from chainproof_checks import section_7_9_conclusion as conclusion
from chainproof_checks.chain_notation import (
    C2,
    C3,
    C4,
    PRINTED_Q,
    PRINTED_RATE,
    REPAIRED_RATE,
    D,
    K,
    L,
    eps,
    k,
    n,
    n_i,
    p,
    q,
    s,
)
from chainproof_checks.section_7_1_motivation import c

from chainproof.claims import big_o

R = sp.Rational
# A constant that is 1% too strong.
LESS, MORE = R(99, 100), R(101, 100)
BT = {"link": "bradley-terry"}
# Four claims share one derivation, which reaches half of the subjects and no more.
TOO_LARGE = {"conclusion": growth.b[K] > 3 * n / 5}
SHRUNK = {**BT, "scale": 1e-6}

VARIANTS = {
    "table-1": {"opponents": n - 1},
    "thm-3.2": SHRUNK,
    "thm-3.2-follows": {"steps": (conclusion.chains_meet, lemma_5.sets_grow_repaired)},
    "thm-3.2-repaired": {**BT, "steps": (conclusion.chains_meet, lemma_5.sets_grow_follows)},
    "sec-7-conn": {"decay": c},
    "sec-7-conn-follows": {"factor": 5},
    "sec-7-conn-repaired": {"above": 1},
    "sec-7-diam": {"most": 1},
    "eq-7.1": {"first_error": sp.S.One},
    "eq-7.2": SHRUNK,
    "eq-7.2-follows": {"rate": REPAIRED_RATE},
    "eq-7.2-repaired": {**BT, "steps": (lemma_5.sets_grow_follows,)},
    "eq-7.4": {"first_radius": 0},
    "eq-7.4-repaired": {"first_radius": 1},
    "eq-7.5": {**BT, "degree": L**3},
    "eq-7.5-repaired": {"rate": PRINTED_RATE.subs(steps.r, 1)},
    "eq-7.7": {"contraction": spectrum.rho**3},
    "eq-7.8": {"order": big_o},
    "eq-7.8-repaired": {"constant": 0.5},
    "eq-7.9": {"growth": D},
    "eq-7.9-repaired": {"growth": n * p / L},
    "lem-2": {**BT, "events": 3},
    "lem-2-repaired": [
        {**BT, "most": C3 * LESS},
        {**BT, "least": C4 * MORE},
        {**BT, "noise": 6 * C2 * eps * LESS},
        {**BT, "largest_z": MORE / 6},
        {**BT, "window": MORE},
    ],
    "eq-7.22": {**BT, "first_free": 3},
    "eq-7.23": [{**BT, "shift": 1}, {"link": "normal:sigma=1", "shift": 1}],
    "eq-7.24": {**BT, "constant": 2},
    "sec-7-any-T": {"factor": 1},
    "eq-7.25": {**BT, "itself": 0},
    "eq-7.26": {**BT, "fewer_than": q * LESS},
    "eq-7.27": {**BT, "curvature": C3 * LESS},
    "eq-7.28": {"largest_step": 2},
    "eq-7.29": {"sign": sp.Le},
    "eq-7.29-repaired": {"curvature": C3 * LESS},
    "eq-7.30": {**BT, "curvature": C4 * MORE},
    "eq-7.30-combine": {"noise": lemma_2.SCORE_BOUND / n_i},
    "eq-7.30-combine-repaired": {"largest_z": R(1, 5)},
    "eq-7.10": {"divisor": 1},
    "eq-7.11": {"slope": 2},
    "eq-7.12": {"end": 2},
    "eq-7.15": {"constant": 3},
    "eq-7.15-repaired": {"constant": 3},
    "lem-3": {"most": R(2, 3)},
    "lem-3-follows": {"largest": 2},
    "lem-3-repaired": [{"constant": 4}, {"most": R(2, 3)}],
    "eq-7.13": {"kept": lambda in_some, in_I: in_some and not in_I},
    "eq-7.14": {**BT, "lost": (1 - q) * LESS},
    "lem-4": [{**BT, "loss": lemma_4.LOSS * LESS}, {**BT, "events": 4}],
    "lem-4-repaired": [
        {**BT, "growth": lemma_4.GROWTH + q * s * n * p / 100},
        {**BT, "growth": lemma_4.GROWTH + 2 * steps.z * s * n * p / 100},
        {**BT, "large": growth.MOST * MORE * n - lemma_4.LOSS},
    ],
    "lem-5": SHRUNK,
    "lem-5-follows": {"steps": (lemma_5.one_more_expansion, steps.last_share_repaired)},
    "lem-5-repaired": TOO_LARGE,
    "lem-5-q": {"share": 2 * PRINTED_Q},
    "lem-5-qK": {"share": PRINTED_Q},
    "lem-5-qK-repaired": [{"share": R(19, 20)}, {"share": R(99, 100)}],
    "eq-7.16": {**BT, "target": (n * p) ** ((k + 1) / 2)},
    "eq-7.16-follows": {"degree": L**3},
    "eq-7.16-repaired": TOO_LARGE,
    "eq-7.17": SHRUNK,
    "eq-7.17-follows": {"last_step": K - 1},
    "eq-7.17-repaired": TOO_LARGE,
    "eq-7.18": SHRUNK,
    "eq-7.18-follows": {"share": PRINTED_Q},
    "eq-7.18-repaired": TOO_LARGE,
    "eq-7.19": {"last": K - 2},
    "eq-7.20": {"bracket": s * sp.sqrt(D)},
    "eq-7.20-repaired": {"factor": steps.root_D**2},
    "eq-7.21": {"more_than": conclusion.G.n / 3},
}
