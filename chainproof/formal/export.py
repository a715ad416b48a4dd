"""The main theorem for one link, as a folder that Coq checks on its own."""

import contextlib
import decimal
import math
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import sympy as sp
from flint import arb, fmpq

from chainproof.errors import InputError
from chainproof.expressions.calculus import derivative
from chainproof.expressions.formula import as_formula
from chainproof.expressions.primitives import DERIVED, exp, log, root
from chainproof.expressions.terms import (
    NOUGHT,
    OutOfReachError,
    Term,
    UnsupportedError,
    float_term,
    is_call,
    rewritten,
    substitute,
)
from chainproof.expressions.translation import term_of
from chainproof.formal.checking import LIBRARY
from chainproof.formal.signs import SignProofs, require, require_sign
from chainproof.formal.syntax import comment_text, coq_text, wrapped
from chainproof.formal.windows import through_window
from chainproof.links import Link, as_link
from chainproof.links.properties import rates
from chainproof.links.properties.checks import check
from chainproof.links.properties.enclosures import constants, range_at
from chainproof.links.properties.model import Y, log_derivative
from chainproof.links.properties.setting import setting_of
from chainproof.prover.relations import require_seconds
from chainproof.prover.search.points import fraction_near, sign_at
from chainproof.runtime.deadline import TimeLimitError, time_limit
from chainproof.runtime.display import Block, Result, Table, Verbatim
from chainproof.runtime.files import require_writable, write_output
from chainproof.verdicts import Status

FILES = ("YourLink.v", "YourProof.v", "YourTheorem.v")
_NEEDS = {
    "assumption-1": "it is not a density",
    "assumption-2": "it is not symmetric",
    "strictly-log-concave": "it is not strictly log-concave",
}
# Constants are moved outward by this share, and then rounded, so that Coq has room to work.
_DIGITS, _SLACK = 6, 2e-7
_SPARE_BITS = 48
_MOST_TERMS = 16
_NESTED_GAPS = " A removable singularity is covered only outside exp, log and roots."
_MORE_TIME = "More --seconds may help."


@dataclass(frozen=True, repr=False)
class CoqExport(Result):
    """A folder that holds a proof. `constants` are M, C2, C3 and C4, as Coq reads them."""

    folder: Path
    constants: Mapping[str, str]

    @property
    def command(self) -> str:
        """The shell command that has Coq check it."""
        place = shlex.quote(str(self.folder.absolute()))
        # coq_makefile overwrites its output, and the folder may hold the user's own Makefile.
        return f"cd {place} && coq_makefile -f _CoqProject -o CoqMakefile && make -f CoqMakefile"

    def to_dict(self) -> dict[str, Any]:
        return {"folder": str(self.folder), "constants": self.constants, "command": self.command}

    def blocks(self) -> Iterable[Block]:
        yield f"Wrote the link to {self.folder / FILES[0]}, and its theorem to {FILES[2]}."
        yield Table(("", "in the theorem"), list(self.constants.items()))
        yield "Coq has not checked it yet. To do that:"
        yield Verbatim(self.command)


class _Outcome(NamedTuple):
    name: str
    density: Term
    so_far: Term
    score: Term
    curvature: Term


def export_link(
    link: str | Path | Link,
    folder: str | Path,
    M: float | str | sp.Expr = 1,
    seconds: float = 30,
    *,
    n: int | None = None,
) -> CoqExport:
    """Write the repaired Theorem 3.2 for a link, with its proof, as a Coq project.

    Coq is not run, and need not be installed. Raises `InputError`, having written nothing, if the
    theorem does not apply or no proof is found.

    Parameters
    ----------
    link
        With finitely many outcomes and no free parameter, built from exp, log and arithmetic.
        Where a formula has a limit but no value, the link takes the limit.
    folder
        Where to write.
    M, n
        The largest difference between scores: a number, or a formula in n if `n` is given.
    seconds
        The processor time for the search for the proof, and again for each constant.

    Returns
    -------
    A `CoqExport`, with the `constants` as Coq reads them and the `command` that checks them.

    Examples
    --------
    >>> (export_link("bradley-terry", "proof").folder / "YourTheorem.v").exists()
    True
    """
    require_seconds(seconds)
    link, folder, reach = as_link(link), Path(folder), as_formula(M, [rates.n])
    if n is None and not reach.is_number:
        raise InputError("The theorem in Coq is for one n, so give M as a number.")
    files = _library()
    for name in (*FILES, *files):
        require_writable(folder / name)
    context = _context(link, range_at(reach, n), seconds)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["coq"] = coq_text
    own = {name: wrapped(templates.get_template(f"{name}.jinja").render(context)) for name in FILES}
    for name, text in (own | files).items():
        write_output(folder / name, text)
    return CoqExport(folder, context["constants"])


def _library() -> dict[str, str]:
    """The library's files, and last the list of them with the link's own."""
    lines = (LIBRARY / "_CoqProject").read_text().splitlines()
    files = {name: (LIBRARY / name).read_text("utf-8") for name in lines if name.endswith(".v")}
    return files | {"_CoqProject": "\n".join([*lines, *FILES, ""])}


def _context(link: Link, M: sp.Expr, seconds: float) -> dict[str, Any]:
    """What the templates need."""

    def refusal(cause: str) -> InputError:
        return InputError(f"Cannot export {link.label} to Coq: {cause}")

    if link.outcomes.kind != "finite":
        raise refusal(f"the theorem there is for finitely many outcomes, not {link.outcomes}.")
    if link.parameters:
        raise refusal(f"give a value to {', '.join(p.name for p in link.parameters)}.")
    try:
        densities, reach = [_supported(f) for f in link.formulas], _supported(M)
        gaps = _gaps(link)
    except UnsupportedError as error:
        raise refusal(f"only exp, log and arithmetic are covered, and it uses {error}.") from None
    for name, fault in _NEEDS.items():
        if (verdict := check(link, name, seconds / 6)).status is Status.REFUTED:
            raise refusal(f"{fault}. {verdict.reason}")
    try:
        with time_limit(seconds):
            _proved(proofs := SignProofs(gaps), link, densities)
        proofs = proofs.afresh()
        outcomes = _proved(proofs, link, densities)
        parts = (part for o in outcomes for part in (o.density, o.score, o.curvature))
        with _showing("f, g and g_2 have limits where the formula has no value"):
            chains = {part: proofs.quotients(part) for part in dict.fromkeys(parts) if gaps}
    except OutOfReachError as error:
        raise refusal(f"no proof was found. {error}{_NESTED_GAPS if gaps else ''}") from None
    except TimeLimitError as error:
        raise refusal(f"no proof was found. {error} {_MORE_TIME}") from None
    try:
        values = {"M": coq_text(reach)} | _constants(proofs, link, outcomes, M, seconds)
    except (OutOfReachError, TimeLimitError):
        raise refusal(f"no bounds on its constants at M = {M} were found. {_MORE_TIME}") from None
    in_atoms = proofs.algebra.in_atoms
    chains = {f: chains[f] for f in densities if gaps} | {
        in_atoms(part): chains[part] for o in outcomes for part in (o.score, o.curvature) if gaps
    }
    outcomes = [
        o._replace(score=in_atoms(o.score), curvature=in_atoms(o.curvature)) for o in outcomes
    ]
    return {
        "curvatures": list(dict.fromkeys(outcome.curvature for outcome in outcomes)),
        "gaps": [coq_text(gap) for gap in gaps],
        "written": "as_written" if gaps else "chance",
        "chains": {part: proofs.algebra.chain_text(chain) for part, chain in chains.items()},
        "label": comment_text(link.label),
        "outcomes": outcomes,
        "constants": values,
        "numbers": {name: f"({text})" if " " in text else text for name, text in values.items()},
        "steps": list(proofs.algebra.steps()),
        "bits": proofs.lost_bits + _SPARE_BITS,
    }


def _supported(formula: sp.Expr) -> Term:
    """The formula as a term, which Coq can read."""

    def spelt_out(node: Term) -> Term:
        if is_call(node, "asinh"):
            return log(node.args[0] + root(node.args[0] ** 2 + 1))
        return DERIVED["atanh"].definition(*node.args) if is_call(node, "atanh") else node

    coq_text(term := rewritten(term_of(formula), spelt_out))
    return term


def _gaps(link: Link) -> list[Term]:
    """Each y at which a density has a limit but no value, and its mirror image, in order."""
    found: dict[fmpq, Term] = {}
    for f in setting_of(link).model.densities:
        while f.op == "cases" and f.args[1] is f.args[3]:
            gap = -substitute(f.args[0], {Y: NOUGHT})
            found |= {fraction_near(place): place for place in (gap, -gap) if coq_text(place)}
            f = f.args[1]
    return [found[place] for place in sorted(found)]


def _proved(proofs: SignProofs, link: Link, densities: list[Term]) -> list[_Outcome]:
    """Find the steps that `coq/LinkCertificates.v` needs. A failure names what was sought."""
    algebra, outcomes, so_far = proofs.algebra, [], NOUGHT
    for index, (x, f) in enumerate(zip(link.outcomes.values, densities, strict=True)):
        with _showing(f"f({x}; y) has a positive value for every y"):
            require(proofs.sign_apart(f) > 0)
        with _showing(f"f({x}; y) = f({-x}; -y)"):
            require(algebra.is_zero(f - substitute(densities[-1 - index], {Y: -Y})))
        with _showing(f"g_2({x}; y) < 0 for every y"):
            short = algebra.factored(f)
            so_far = algebra.factored(so_far + short)
            score, curvature = _derivatives(proofs, densities, index, short)
        name = f"{'Plus' if x > 0 else 'Minus'}_{abs(x)}".replace("/", "_over_") if x else "Zero"
        outcomes.append(_Outcome(name, f, so_far, score, curvature))
    with _showing("the total mass is 1"):
        require(algebra.is_zero(so_far - 1))
    return outcomes


def _derivatives(
    proofs: SignProofs, densities: list[Term], index: int, short: Term
) -> tuple[Term, Term]:
    """g and -g_2, shown to be positive. Multiplied out is best if short, as less then cancels."""
    algebra = proofs.algebra
    try:
        score = algebra.factored(log_derivative(short, 1))
        _, powers = algebra.factors(curvature := -derivative(score, Y))
    except OutOfReachError:
        return through_window(proofs, densities, index, short)
    if any(len(part.coefficients) > _MOST_TERMS for part, _ in powers):
        with contextlib.suppress(OutOfReachError):
            return through_window(proofs, densities, index, short)
    require(proofs.sign_apart(curvature) > 0)
    return score, proofs.flattened(curvature)


@contextlib.contextmanager
def _showing(claim: str) -> Iterator[None]:
    try:
        yield
    except (OutOfReachError, RecursionError):
        raise OutOfReachError(f"The search could not show that {claim}.") from None


def _constants(
    proofs: SignProofs, link: Link, outcomes: list[_Outcome], M: sp.Expr, seconds: float
) -> dict[str, str]:
    found, end = constants(link, M, seconds), -term_of(M) - 1
    curvatures = dict.fromkeys(outcome.curvature for outcome in outcomes)
    places = [place for place in (end, NOUGHT) if all(sign_at(place - a, {}) for a in proofs.gaps)]
    least = min((proofs.value(v, at).mid() for v in curvatures for at in places), default=arb(1))
    bounds = {"C2": _rounded(found.C2.upper, 1), "C3": _rounded(found.C3.upper, 1)}
    if least > 1e-300 and found.C4.lower > 0:
        return bounds | {"C4": _rounded(found.C4.lower, -1)}
    # No float bounds it. Try the end of the range, as the curvature falls in the tails.
    order = int(least.log().mid().floor().unique_fmpz())
    C4 = _rounded(float(least / proofs.value(exp(order))), -1)
    with time_limit(seconds):
        for curvature in curvatures:
            require_sign(curvature - float_term(float(C4)) * exp(order), end, 1)
    return bounds | {"C4": f"{C4} * exp ({order})"}


def _rounded(value: float, way: int) -> str:
    require(0 < value < math.inf)
    rounding = decimal.ROUND_CEILING if way > 0 else decimal.ROUND_FLOOR
    return f"{decimal.Context(_DIGITS, rounding).create_decimal(value * (1 + way * _SLACK)):g}"
