"""What a fit returns."""

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.data.rankings import Rankings
from chainproof.errors import InputError, unknown_name
from chainproof.links.link import Link
from chainproof.mle.groups import Existence
from chainproof.mle.inference.bias import first_order_bias
from chainproof.mle.inference.covariance import Covariance, Spread
from chainproof.mle.inference.sandwich import FLOORED_BELOW, Sandwich
from chainproof.mle.likelihoods.objective import Objective, Solution
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import FORMAT_VERSION, Block, Result, Table

Columns = dict[str, NDArray[Any]]

ROWS_SHOWN = 500
# Scores closer than this, in a fit's `unit`, are equal as far as the solver can tell.
_EQUAL = 1e-7
_ON_CORNER = (
    "The maximum lies on a corner of the likelihood, where the information gives no standard "
    "errors. Use the bootstrap."
)


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """The maximiser of the likelihood or, where none is finite, the limit of its maximisers.

    Arrays are aligned with `subjects`. `family` is the link as given, free parameters and all.
    `objective` and `solution` are the solver's view, which leaves out subjects that are alone;
    they are None when every subject is. All but the scores is computed when first asked for.
    """

    data: Comparisons | Rankings
    family: Link
    existence: Existence
    objective: Objective | None
    solution: Solution | None
    reference: Hashable | None
    is_local: bool
    is_robust: bool
    notes: tuple[str, ...]

    def __setstate__(self, state: dict[str, Any]) -> None:
        # What was computed on demand may be in the form of another release, so it is done anew.
        self.__dict__.update({field.name: state[field.name] for field in fields(self)})

    @property
    def subjects(self) -> tuple[Hashable, ...]:
        return self.data.subjects

    @property
    def groups(self) -> NDArray[np.int64]:
        return self.existence.groups

    @property
    def exists(self) -> bool:
        """Whether one finite maximiser exists, for all the scores and parameters together."""
        return self.existence.exists and not self.unbounded

    @property
    def penalty(self) -> float:
        return self.objective.penalty if self.objective else 0.0

    @functools.cached_property
    def solved(self) -> NDArray[np.intp]:
        """The positions of the subjects that the solver saw, in its order."""
        return np.flatnonzero(~self.existence.alone)

    def position(self, subject: Hashable) -> int:
        """Where a subject stands in `subjects`."""
        return position_of(subject, self.subjects)

    @functools.cached_property
    def scores(self) -> Floats:
        """Centred in each group, or 0 at `reference` in its group. NaN where none is finite."""
        scores = np.full(self.data.n, np.nan)
        if self.objective and self.solution:
            count = len(self.solved)
            scores[self.solved] = self.objective.centred(self.solution.point[:count])
            if self.unbounded:
                moving = self.solved[self.solution.escape[:count] != 0]
                scores[np.isin(self.groups, self.groups[moving])] = np.nan
        return self.anchored(scores)

    def anchored(self, scores: Floats) -> Floats:
        """Shift the reference's group, along the last axis, so that the reference is at 0."""
        if self.reference is None:
            return scores
        anchor = self.position(self.reference)
        return scores - np.where(self.groups == self.groups[anchor], scores[..., [anchor]], 0)

    @functools.cached_property
    def unbounded(self) -> tuple[str, ...]:
        """The parameters whose likelihood keeps rising towards an end of their range."""
        if not (self.objective and self.solution):
            return ()
        escape = self.solution.escape[len(self.solved) :]
        return tuple(np.array(self.objective.likelihood.shared_names)[escape != 0].tolist())

    @functools.cached_property
    def parameters(self) -> dict[str, float]:
        """Covariates' coefficients and the link's free parameters."""
        if not (self.objective and self.solution):
            covariates = self.data.covariates if isinstance(self.data, Comparisons) else ()
            return dict.fromkeys([*covariates, *(p.name for p in self.family.parameters)], np.nan)
        count, likelihood = len(self.solved), self.objective.likelihood
        shared, escape = self.solution.point[count:], self.solution.escape[count:]
        limit = likelihood.shared_values(np.where(escape == 0, shared, np.copysign(np.inf, escape)))
        return dict(zip(likelihood.shared_names, limit.tolist(), strict=True))

    @functools.cached_property
    def finite_parameters(self) -> dict[str, float]:
        """As `parameters`, with an unbounded one at the far value where the solver stopped."""
        objective, solution = self.solver_view()
        values = objective.likelihood.shared_values(solution.point[len(self.solved) :])
        return dict(zip(objective.likelihood.shared_names, values.tolist(), strict=True))

    @functools.cached_property
    def link(self) -> Link:
        """The link with its estimates filled in."""
        names = [parameter.name for parameter in self.family.parameters]
        return self.family.with_parameters({name: self.finite_parameters[name] for name in names})

    @functools.cached_property
    def log_likelihood(self) -> float:
        """The sum of log f over the comparisons within groups, without any penalty."""
        if not (self.objective and self.solution):
            return 0.0
        likelihood, point = self.objective.likelihood, self.solution.point
        onward = self.solution.escape * (np.arange(len(point)) >= len(self.solved))

        is_alone = np.count_nonzero(self.solution.escape) == 1

        def value(steps: int) -> float:
            return float(likelihood.expand(point + steps * onward).value)

        # A density, unlike a probability, can rise without limit. Where the solver stopped, the
        # scores' rounding may hide that, so the rise is also measured on the way there.
        if self.unbounded and (
            value(1) > value(0) + 0.1 * likelihood.least_count
            or (is_alone and value(-5) > value(-6) + 0.1 * self.observations)
        ):
            return np.inf
        return value(0)

    @property
    def has_clusters(self) -> bool:
        return isinstance(self.data, Comparisons) and self.data.cluster is not None

    @property
    def has_covariance(self) -> bool:
        return self.solution is not None and not self.solution.on_corner

    @functools.cached_property
    def observations(self) -> float:
        """The comparisons within groups. A ranking counts once for each place that it settles."""
        data = self.existence.restrict(self.data)
        return float(data.count @ data.placed if isinstance(data, Rankings) else data.graph.total)

    @property
    def unknowns(self) -> int:
        """The free scores and the covariates' coefficients."""
        scores = len(self.solved) - int(self.solver_view()[0].group.max() + 1)
        return scores + len(self.parameters) - len(self.family.parameters)

    @property
    def has_residuals(self) -> bool:
        return self.observations - self.unknowns >= 1 and self.log_likelihood < np.inf

    @property
    def degrees_of_freedom(self) -> float:
        """Those of the residuals, where a link for margins has a parameter; otherwise infinite."""
        if self.family.outcomes.values or not self.family.parameters:
            return np.inf
        return self.observations - self.unknowns if self.has_residuals else 0

    @functools.cached_property
    def model_covariance(self) -> Covariance:
        """As `covariance`, from the information alone."""
        objective, solution = self.solver_view()
        if solution.on_corner:
            raise InputError(_ON_CORNER)
        freedom = self.degrees_of_freedom
        # The MLE of the noise divides by all the observations, though the scores absorb some.
        dispersion = self.observations / freedom if 0 < freedom < np.inf else 1.0
        anchor = None
        if self.reference is not None:
            anchor = int(np.searchsorted(self.solved, self.position(self.reference)))
        return Covariance(objective, solution, dispersion, freedom, anchor)

    @functools.cached_property
    def covariance(self) -> Covariance | Sandwich:
        """Of the scores of the `solved` subjects, centred, and then of the `parameters`."""
        if not (self.is_robust and isinstance(self.data, Comparisons)):
            return self.model_covariance
        within = self.existence.restrict(self.data)
        y = self.differences(within)
        return Sandwich(self.model_covariance, within, self.family, y, self.finite_parameters)

    @functools.cached_property
    def bias(self) -> Floats:
        """The mean error of the estimates that `covariance` covers, to the first order."""
        return first_order_bias(self.model_covariance, self.family, self.finite_parameters)

    def differences(self, data: Comparisons) -> Floats:
        """The fitted y of each row, for data whose subjects are the `solved` ones."""
        scores = self.solver_view()[1].point
        effects = (self.finite_parameters[name] * z for name, z in data.covariates.items())
        return sum(effects, scores[data.a] - scores[data.b])

    def on_subjects(self, values: Floats) -> Floats:
        """Values for the `solved` subjects, aligned with `subjects`. No score, no value."""
        aligned = np.full(self.data.n, np.nan)
        aligned[self.solved] = values
        return np.where(np.isnan(self.scores), np.nan, aligned)

    def score_spread(self, covariance: Covariance | Sandwich) -> Spread:
        return self.in_the_limit(Spread(*map(self.on_subjects, covariance.score_spread)))

    def in_the_limit(self, spread: Spread, size: float = 1) -> Spread:
        """Information that drains away with an unbounded parameter is 0. `size` is a weight's."""
        if not self.unbounded:
            return spread
        is_drained = spread.variances * self.solver_view()[0].likelihood.least_count > 1e6 * size**2
        return Spread(np.where(is_drained, np.inf, spread.variances), spread.freedom)

    @functools.cached_property
    def standard_errors(self) -> Floats:
        """Of the scores, allowing for estimated parameters. NaN where the data cannot give one."""
        return self.errors_of(self.score_spread, self.data.n)

    def errors_of(self, spread: Callable[[Covariance | Sandwich], Spread], count: int) -> Floats:
        """The standard errors of `count` estimates, whose variances `spread` gives."""
        if not (self.has_covariance and self.degrees_of_freedom):
            return np.full(count, np.nan)
        variances, freedom = spread(self.covariance)
        if self.is_robust and (few := freedom < FLOORED_BELOW).any():
            # The fit absorbs the noise of a cluster that carries most of an estimate.
            variances = np.maximum(variances, np.where(few, spread(self.model_covariance)[0], 0))
        return np.sqrt(variances)

    @functools.cached_property
    def parameter_errors(self) -> dict[str, float]:
        errors = dict.fromkeys(self.parameters, np.nan)
        if self.has_covariance and errors and self.degrees_of_freedom:
            variances = self.covariance.shared_variances
            errors = dict(zip(errors, np.sqrt(variances).tolist(), strict=True))
        return errors | dict.fromkeys(self.unbounded, np.nan)

    @functools.cached_property
    def unit(self) -> float:
        """1, or for margins that are all below 0.1, the least power of ten above them."""
        return unit_of(self.data, self.family)

    @property
    def decimals(self) -> int:
        return 4 - round(math.log10(self.unit))

    @functools.cached_property
    def ranks(self) -> Floats:
        """1 for the best in each group. Equal scores share a rank; no score, no rank."""
        order = np.lexsort((-self.scores, self.groups))
        place = np.arange(self.data.n)
        new_group = np.diff(self.groups[order], prepend=0) != 0
        new_score = new_group | (np.diff(self.scores[order], prepend=0) < -_EQUAL * self.unit)
        ranks = np.empty(self.data.n)
        ranks[order] = (
            1 + np.maximum.accumulate(place * new_score) - np.maximum.accumulate(place * new_group)
        )
        return np.where(np.isnan(self.scores), np.nan, ranks)

    def solver_view(self) -> tuple[Objective, Solution]:
        """`objective` and `solution`, for work that cannot go on without them."""
        if not (self.objective and self.solution):
            raise InputError("No two subjects share a scale, so nothing was estimated.")
        return self.objective, self.solution

    @property
    def order(self) -> NDArray[np.intp]:
        """The subjects' positions, by group and then by rank."""
        return np.lexsort((self.ranks, self.groups))

    def columns(self, errors: Floats) -> Columns:
        return {"score": self.scores, "se": errors, "group": self.groups, "rank": self.ranks}

    def records(self, columns: Columns, limit: int | None = None) -> list[dict[str, Any]]:
        """One record for each subject, in `order`. Ranks are whole numbers or None."""
        order = self.order[:limit]
        lists = {"name": [self.subjects[i] for i in order.tolist()]}
        for key, column in columns.items():
            values = column[order].tolist()
            whole = key.startswith("rank")
            lists[key] = [None if math.isnan(v) else int(v) for v in values] if whole else values
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]

    def remarks(self) -> list[str]:
        """What a reader must know before trusting the numbers."""
        remarks = list(self.notes)
        for name in self.unbounded:
            limit = self.parameters[name]
            state = "unbounded" if np.isinf(limit) else "at the end of its range"
            remarks.append(
                f"The estimate of {name} is {state}: the likelihood keeps rising as {name} tends "
                f"to {limit:g}, so no MLE exists and the results are limits."
            )
        if self.unbounded and np.isnan(self.scores[self.solved]).any():
            remarks.append("Scores diverge with it. Fix the parameter, or give a penalty.")
        if self.solution and self.solution.on_corner:
            remarks.append(_ON_CORNER)
        if self.has_covariance and self.family.parameters:
            remarks += self._parameter_remarks()
        if self.has_covariance and (error := self.covariance.relative_error):
            remarks.append(f"Standard errors are approximate, each good to about {error:.1%}.")
        return remarks

    def _parameter_remarks(self) -> Iterator[str]:
        if 0 < (freedom := self.degrees_of_freedom) < np.inf:
            yield (
                f"Errors and intervals rest on {freedom:,.6g} residual degrees of freedom, and "
                f"take the noise to be {math.sqrt(self.observations / freedom):.3f} times its MLE."
            )
        for name, bias in zip(self.parameters, self.bias[len(self.solved) :], strict=True):
            if abs(bias) > self.parameter_errors[name]:
                yield (
                    f"With so few comparisons a subject, the estimate of {name} is biased "
                    f"{'upwards' if bias > 0 else 'downwards'} by more than its standard error, "
                    "and a test of it misleads."
                )

    def to_dict(self) -> dict[str, Any]:
        """What `chainproof fit --json` prints, less the intervals."""
        return self.summary() | {"subjects": self.records(self.columns(self.standard_errors))}

    def summary(self) -> dict[str, Any]:
        """All of `to_dict` but the subjects."""
        return {
            "format_version": FORMAT_VERSION,
            "link": self.family.label,
            "maximum": "local" if self.is_local else "global",
            "exists": self.exists,
            "log_likelihood": self.log_likelihood,
            "parameters": {
                name: {"estimate": value, "se": self.parameter_errors[name]}
                for name, value in self.parameters.items()
            },
            "existence": self.existence,
            "notes": self.remarks(),
            "reading": self.data.reading,
        }

    def summary_blocks(self) -> Iterable[Block]:
        """All that is shown above the table of subjects."""
        if self.data.reading is not None:
            yield from self.data.reading.blocks()
        yield (
            f"{self.family.label} on {self.data.n:,} subjects: "
            f"log-likelihood {self.log_likelihood:.6f}."
        )
        yield from self.remarks()
        if not self.existence.exists:
            yield from self.existence.blocks()
        if self.parameters:
            rows = [
                (name, value, self.parameter_errors[name])
                for name, value in self.parameters.items()
            ]
            yield Table(("parameter", "estimate", "se"), rows)

    def table_blocks(self, columns: Columns, decimals: int) -> Iterable[Block]:
        leading = ["group"] * (not self.existence.exists) + ["rank", "name"]
        headers = leading + [key for key in columns if key not in ("group", "rank")]
        rows = [[record[key] for key in headers] for record in self.records(columns, ROWS_SHOWN)]
        yield Table([key.replace("_", " ") for key in headers], rows, decimals)
        if self.data.n > ROWS_SHOWN:
            yield f"{self.data.n - ROWS_SHOWN:,} more subjects are in the JSON and in exports."

    def blocks(self) -> Iterable[Block]:
        yield from self.summary_blocks()
        yield from self.table_blocks(self.columns(self.standard_errors), self.decimals)


def unit_of(data: Comparisons | Rankings, link: Link) -> float:
    if link.outcomes.values or not isinstance(data, Comparisons):
        return 1.0
    largest = float(max(data.outcome.max(initial=0), -data.outcome.min(initial=0)))
    return 10.0 ** math.ceil(math.log10(largest)) if 0 < largest < 1 else 1.0


def position_of(subject: Hashable, subjects: tuple[Hashable, ...]) -> int:
    if subject not in subjects:
        raise unknown_name("subject", str(subject), map(str, subjects))
    return subjects.index(subject)
