"""What can be claimed. Each claim is made for every point of its domain, `where`."""

import dataclasses
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from chainproof.expressions.terms import Condition, Point, Signs, Term, substitute
from chainproof.prover.checker.domain import Domain


@dataclass(frozen=True)
class TermClaim:
    where: Domain

    @property
    def own_variables(self) -> frozenset[Term]:
        """Those that the claim itself ranges over. Its domain does not mention them."""
        return frozenset()

    def on(self, where: Domain) -> Self:
        return dataclasses.replace(self, where=where)


def substituted(part: Any, point: Point) -> Any:
    """A claim, or any part of one, with terms put in for variables."""
    if isinstance(part, Term):
        return substitute(part, point)
    if isinstance(part, Domain):
        return part.substituted(point)
    if isinstance(part, Condition):
        return Condition(substitute(part.term, point), part.signs)
    if isinstance(part, tuple):
        return tuple(substituted(item, point) for item in part)
    if dataclasses.is_dataclass(part) and not isinstance(part, type):
        return type(part)(
            *(substituted(getattr(part, f.name), point) for f in dataclasses.fields(part))
        )
    return part


@dataclass(frozen=True)
class Sign(TermClaim):
    """Wherever the term has a value, that has one of the signs."""

    term: Term
    signs: Signs


@dataclass(frozen=True)
class Regular(TermClaim):
    """The term has a value, and is analytic in the variables `smooth_in`, all together."""

    term: Term
    smooth_in: frozenset[Term] = frozenset()


@dataclass(frozen=True)
class Holds(TermClaim):
    """The term has a value, with one of the signs.

    A missing value may be replaced by the limit, along a variable, from within `gaps`.
    """

    term: Term
    signs: Signs
    gaps: Domain | None = None


@dataclass(frozen=True)
class Eventually(TermClaim):
    """As `FAR` grows, the term is defined; or, where it is, is bounded, has signs or tends."""

    term: Term
    does: Literal["is defined", "is bounded", "has signs", "tends to"]
    detail: Signs | Term | None = None


@dataclass(frozen=True)
class Total(TermClaim):
    """The sum or integral `node` converges at each end, to `value` in all."""

    node: Term
    value: Term


@dataclass(frozen=True)
class Exists(TermClaim):
    """Some values of the variables meet all the conditions."""

    variables: tuple[Term, ...]
    conditions: tuple[Condition, ...]

    @property
    def own_variables(self) -> frozenset[Term]:
        return frozenset(self.variables)


@dataclass(frozen=True)
class Reaches(TermClaim):
    """Over the values that meet the conditions, the term's supremum is at least `level`."""

    variables: tuple[Term, ...]
    conditions: tuple[Condition, ...]
    term: Term
    level: Term
    side: ClassVar = -1

    @property
    def own_variables(self) -> frozenset[Term]:
        return frozenset(self.variables)


@dataclass(frozen=True)
class AtMost(TermClaim):
    """Wherever the term has a value, that is at most `level`."""

    term: Term
    level: Term
    side: ClassVar = 1


@dataclass(frozen=True)
class AboutArrays(TermClaim):
    """A claim in the formulas of `expressions.logic`. Its domain has no conditions."""


@dataclass(frozen=True)
class Follows(AboutArrays):
    """The goal holds for all values of the variables and the arrays that meet the facts."""

    facts: tuple[Term, ...]
    goal: Term

    def given(self, *facts: Term) -> "Follows":
        return Follows(self.where, tuple(dict.fromkeys((*self.facts, *facts))), self.goal)

    def showing(self, goal: Term) -> "Follows":
        return Follows(self.where, self.facts, goal)


@dataclass(frozen=True)
class Example(AboutArrays):
    """The formula holds for some values of the variables and the arrays.

    Its truth must not depend on a term that has no value.
    """

    formula: Term


@dataclass(frozen=True)
class OnWindow(TermClaim):
    """About a function of a real variable, strictly between two ends."""

    term: Term
    variable: Term
    low: Term
    high: Term

    @property
    def own_variables(self) -> frozenset[Term]:
        return frozenset({self.variable})


@dataclass(frozen=True)
class Slope(OnWindow):
    """For order 1, term - bound v never rises. For order 2, term - bound v^2/2 is concave.

    If `strict`, the second derivative is below the bound wherever it exists.
    """

    order: int
    bound: Term
    strict: bool = False


@dataclass(frozen=True)
class Continuous(OnWindow):
    """It has `order` continuous derivatives, and is analytic but for finitely many points."""

    order: int = 0


@dataclass(frozen=True)
class Bounded(OnWindow):
    """It is analytic but for finitely many points, and bounded; if `locally`, on bounded sets."""

    locally: bool = False
