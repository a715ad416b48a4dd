"""The two tables that ship with the package, against what R 4.2.2 prints for them.

The packages are BradleyTerry2 and gnm (Heather Turner and David Firth) and ordinal (Rune Haubo B.
Christensen). The tables are from Agresti (2002) and Springall (1973). Scores are centred, and in
the order of their names. R's probit errors use the expected information, so they are left out.
"""

import pytest
from support import run

FROM_R = {
    # BradleyTerry2 1.1-2 (BTm, logit)
    "example:baseball --link bradley-terry": {
        "log_likelihood": -172.248176,
        "score": [-1.050203, 0.057495, -0.366350, 0.386206, 0.531153, 0.197415, 0.244283],
        "se": [0.232462, 0.200919, 0.205044, 0.204157, 0.207419, 0.201604, 0.202062],
    },
    # BradleyTerry2 1.1-2 (BTm, logit)
    "example:baseball --link bradley-terry --at-home a": {
        "log_likelihood": -169.542871,
        "score": [-1.078837, 0.064965, -0.374143, 0.396520, 0.540718, 0.202503, 0.248273],
        "se": [0.235429, 0.203161, 0.206998, 0.206843, 0.209518, 0.204045, 0.203923],
        "home": {"estimate": 0.302261, "se": 0.130944},
    },
    # BradleyTerry2 1.1-2 (BTm, probit)
    "example:baseball --link thurstone-mosteller --at-home a": {
        "log_likelihood": -169.523100,
        "score": [-0.656658, 0.041429, -0.234233, 0.236353, 0.333577, 0.123499, 0.156034],
        "home": {"estimate": 0.184086},
    },
    # gnm 1.1-2 (Poisson log-linear form)
    "example:springall --link davidson": {
        "log_likelihood": -732.067255,
        "score": [
            1.113367,
            -1.159863,
            -2.177383,
            0.715756,
            -0.781423,
            -1.729481,
            2.394833,
            1.118265,
            0.505928,
        ],
        "se": [
            0.184476,
            0.188158,
            0.223912,
            0.176489,
            0.181731,
            0.204310,
            0.229121,
            0.188864,
            0.174117,
        ],
        "theta": {"estimate": 0.865549, "se": 0.078078},
    },
    # ordinal 2022.11-16 (clm, symmetric2 thresholds)
    "example:springall --link rao-kupper": {
        "log_likelihood": -730.004361,
        "score": [
            0.828356,
            -0.845716,
            -1.597595,
            0.509488,
            -0.559401,
            -1.299817,
            1.791460,
            0.818894,
            0.354332,
        ],
        "se": [
            0.133619,
            0.134467,
            0.155422,
            0.126613,
            0.129044,
            0.144721,
            0.157939,
            0.136072,
            0.126467,
        ],
        "theta": {"estimate": 2.007907, "se": 0.092116},
    },
}


@pytest.mark.parametrize("arguments", FROM_R)
def test_a_fit_agrees_with_r(arguments):
    result = run("fit", *arguments.split(), "--json").json
    subjects = sorted(result["subjects"], key=lambda row: row["name"])
    found = {key: [row[key] for row in subjects] for key in ("score", "se")}
    found |= result | result["parameters"]
    for key, expected in FROM_R[arguments].items():
        value = {k: found[key][k] for k in expected} if isinstance(expected, dict) else found[key]
        assert value == pytest.approx(expected, abs=1e-6, rel=0), key
