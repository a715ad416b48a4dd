"""The named checks of a link."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from chainproof.errors import unknown_name
from chainproof.expressions.terms import OutOfReachError, Point
from chainproof.expressions.translation import UnsupportedError
from chainproof.links.link import Link
from chainproof.links.properties import fault_rules, proving  # noqa: F401
from chainproof.links.properties.model import Has, MayLack
from chainproof.links.properties.refuting import flaws
from chainproof.links.properties.sentences import steps_of
from chainproof.links.properties.setting import SECONDS, LinkSetting, attempted, derived, setting_of
from chainproof.links.specification import LinkSpec, as_link
from chainproof.prover.checker import answers, proofs
from chainproof.prover.checker.domain import domain
from chainproof.prover.relations import require_seconds, undecided
from chainproof.prover.search.goals import CounterexampleError, apply, find, guessing
from chainproof.prover.search.points import completions, samples
from chainproof.prover.witnesses import exactly, named, roughly
from chainproof.runtime.deadline import TimeLimitError
from chainproof.runtime.display import cell_text
from chainproof.verdicts import Status, Verdict

STATEMENTS = {
    "assumption-1": "f is not negative, and its total mass is 1 for every y",
    "assumption-2": "f(x; y) = f(-x; -y) throughout",
    "assumption-3": "For each x < 0, f(x; y) falls as y grows, and tends to 0",
    "assumption-3-repaired": "P(X < 0) falls as y grows, and f(x; y) tends to 0 for x < 0",
    "assumption-4": "For each x, f(x; y) is bounded in y",
    "log-concave": "g_2 <= 0 for every outcome and every y",
    "strictly-log-concave": "g_2 < 0 for every outcome and every y",
    "lemma-1": "This is an exponential family in y, with g_2 = -Var T < 0",
    "condition-2": "C5 is finite for every M",
}
CHECKS = tuple(STATEMENTS)
_PARAMETER_POINTS, _MOST_FLAWS = 8, 12


def check(link: LinkSpec, name: str, seconds: float = SECONDS) -> Verdict:
    """The `Verdict` on a property of a `link`, for every y and every value of its free parameters.

    `name` is one of `CHECKS`. After `seconds` of processor time the verdict is `undecided`.

    >>> check("bradley-terry", "strictly-log-concave").status.value
    'proved'
    """
    link = as_link(link)

    def derive() -> dict[str, Any]:
        try:
            return _decided(setting_of(link), name).to_dict()
        except UnsupportedError as error:
            return undecided(f"The prover has no rules for {error}.").to_dict()
        except (OutOfReachError, RecursionError):
            return undecided(f"Neither proved nor refuted: {STATEMENTS[name]}.").to_dict()

    if name not in CHECKS:
        raise unknown_name("check", name, CHECKS)
    require_seconds(seconds)
    try:
        stored = derived(link, name, derive, seconds, on_disk=True)
    except TimeLimitError as error:
        return undecided(str(error))
    steps = tuple(stored["steps"])
    return Verdict(Status(stored["verdict"]), stored["reason"], steps, witness=stored["witness"])


def with_null_set(link: Link, name: str, verdict: Verdict, seconds: float) -> Verdict:
    """A refutation stands, but says so if the check is proved inside an interval of outcomes."""
    end, outcome = link.outcomes.half_width, (verdict.witness or {}).get("x")
    if end is None or str(outcome) not in (str(end), str(-end)):
        return verdict

    def derive() -> bool:
        _, where, model = setting_of(link)
        claim = Has(where, dataclasses.replace(model, closed=False), name)
        with guessing():
            return bool(answers.proved(STATEMENTS[name], (claim, find(claim))).reason)
        return False

    if not attempted(link, f"{name} inside", derive, seconds, on_disk=True):
        return verdict
    remark = f" It holds almost everywhere: it is proved for {-end} < x < {end}."
    return dataclasses.replace(
        verdict, reason=verdict.reason + remark, evidence={"almost_everywhere": True}
    )


def _decided(setting: LinkSetting, name: str) -> Verdict:
    parameters, where, model = setting
    plain = samples(where, frozenset(parameters), _PARAMETER_POINTS) or list(
        completions(where, frozenset(parameters), {})
    )
    for verdict in _refutations(setting, name, plain[:1], None):
        return verdict
    claim, hint = Has(where, model, name), {}
    try:
        proof = find(claim)
        verdict = answers.proved(f"{STATEMENTS[name]}.", (claim, proof))
        # Failing to reword a proof must not cost its verdict.
        with contextlib.suppress(OutOfReachError, UnsupportedError):
            return dataclasses.replace(verdict, steps=steps_of(proofs.check(claim, proof)))
        return verdict
    except CounterexampleError as error:
        hint = error.point
    except OutOfReachError:
        pass
    hinted = {v: value for v, value in hint.items() if v in parameters}
    suspects = list(itertools.islice(completions(where, frozenset(parameters), hinted), 1))
    searches: tuple[tuple[Sequence[Point], Point | None], ...] = (
        (suspects, hint),
        (plain[1:], None),
        (plain[1:], {}),
    )
    for verdict in itertools.chain(*(_refutations(setting, name, *search) for search in searches)):
        return verdict
    raise OutOfReachError


def _refutations(
    setting: LinkSetting, name: str, points: Sequence[Point], hint: Point | None
) -> Iterator[Verdict]:
    claim = MayLack(domain(), setting.model, name, setting.parameters, setting.where.conditions)
    for point in points:
        with guessing():
            for flaw in itertools.islice(
                flaws(setting.model.with_parameters(point), name, hint), _MOST_FLAWS
            ):
                with guessing():
                    proof = apply(
                        claim, fault_rules.for_parameters, tuple(point.items()), last=flaw.proof
                    )
                    witness = {key: exactly(value) for key, value in flaw.exact.items()} | named(
                        point
                    )
                    for key, value in flaw.values.items():
                        witness[f"value of {key}" if key in witness else key] = roughly(value, {})
                    numbers = ", ".join(
                        f"{key} = {cell_text(value)}" for key, value in witness.items()
                    )
                    yield answers.refuted(f"{flaw.reason} ({numbers}).", witness, (claim, proof))
