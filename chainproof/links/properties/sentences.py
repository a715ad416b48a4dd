"""The sentence with which each rule about a link closes its part of a proof."""

from chainproof.prover.prose import SENTENCES

_FALLS = {
    "noise": "X is {} y plus noise, so P(X < 0) falls as y grows.",
    "family": "The statistic T(x) rises with x (a monotone likelihood ratio), "
    "so P(X < 0) falls as y grows.",
    "formula": "That function is P(X < 0), which therefore falls as y grows.",
}
SENTENCES |= {
    "unit_mass": lambda _: "So f is not negative, and its total mass is 1.",
    "symmetric": lambda _: "So f(x; y) = f(-x; -y).",
    "concave": lambda claim: f"So f(x; y) is {claim.name.replace('y-', 'y ')} in y for every x.",
    "by_its_limit": lambda claim, value: (
        f"So, with y = {'-' * (claim.way < 0)}T, f({claim.outcome}; y) tends to {value}."
    ),
    "each_loss_fades": lambda _: "So each f(x; y) with x < 0 falls as y grows, and tends to 0.",
    "losing_fades": lambda _, how, choice: _FALLS[how].format(choice),
    "following": lambda claim, stronger: f"That is {stronger}, from which {claim.name} follows.",
    "against_another": lambda claim, other: (
        f"f(x; y) is at most its ratio to f({other}; y), and so tends to 0."
    ),
    "chances_are_bounded": lambda _: "The outcomes are discrete, so f is bounded by 1.",
    "densities_are_bounded": lambda _: "So each f(x; y) is bounded in y.",
    "exponential_family": lambda _, other: (
        "So f(x; y) = h(x) exp(y T(x) - A(y)) for some functions h, T and A, with total mass 1, "
        f"and g_2 = -A''(y) = -Var T. T is not constant, as x = {other} shows, so g_2 < 0."
    ),
    "analytic": lambda _: (
        "log f is analytic and the outcomes are compact, so C5 <= C2/sqrt(log 2) < oo."
    ),
    "bounded_score": lambda _: "So g is bounded on each window, and C5 <= C2/sqrt(log 2) < oo.",
    "light_tails": lambda claim, slope, rate, *_: (
        f"So E exp(s g^2) is finite for s = {rate} at one y. "
        + (
            "Another y only shifts g and tilts f by exp(y T), so C5 < oo."
            if slope is None
            else "The law of g(X; y) is the same for every y, so C5 < oo."
        )
    ),
}
