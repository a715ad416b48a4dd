"""What a fit returns."""

import functools
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainproof.data.comparisons import Comparisons
from chainproof.data.rankings import Rankings
from chainproof.errors import InputError, unknown_name
from chainproof.links.link import Link
from chainproof.mle.covariance import Covariance
from chainproof.mle.expansion import Floats, Objective, Solution
from chainproof.mle.groups import Existence
from chainproof.runtime.display import Block, Result, Table

FORMAT_VERSION = 1
ROWS_SHOWN = 500
# Scores closer than this are equal as far as the solver can tell.
_EQUAL = 1e-7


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
    notes: tuple[str, ...]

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
        if self.reference is not None:
            anchor = self.position(self.reference)
            scores[self.groups == self.groups[anchor]] -= np.nan_to_num(scores[anchor])
        return scores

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
        objective, solution = self._solver_view()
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
        value = float(likelihood.expand(point).value)
        if self.unbounded:
            # A density, unlike a probability, can rise without limit.
            onward = point + self.solution.escape * (np.arange(len(point)) >= len(self.solved))
            if likelihood.expand(onward).value > value + 0.1 * likelihood.least_count:
                return np.inf
        return value

    @functools.cached_property
    def covariance(self) -> Covariance:
        """Of the scores of the `solved` subjects, centred, and then of the `parameters`."""
        return Covariance(*self._solver_view())

    @functools.cached_property
    def standard_errors(self) -> Floats:
        """Of the scores, from the observed information, allowing for estimated parameters."""
        errors = np.full(self.data.n, np.nan)
        if not self.solution:
            return errors
        variances = self.covariance.variances
        if self.reference is not None:
            variances = self._against_reference(variances)
        errors[self.solved] = np.sqrt(np.maximum(variances[: len(self.solved)], 0))
        if self.unbounded and self.objective:
            # Information that drains away with the parameter is 0 in the limit.
            errors[errors**2 * self.objective.likelihood.least_count > 1e6] = np.inf
        return np.where(np.isnan(self.scores), np.nan, errors)

    @functools.cached_property
    def parameter_errors(self) -> dict[str, float]:
        errors = dict.fromkeys(self.parameters, np.nan)
        if self.solution and errors:
            variances = self.covariance.shared_variances
            errors = dict(zip(errors, np.sqrt(variances).tolist(), strict=True))
        return errors | dict.fromkeys(self.unbounded, np.nan)

    @functools.cached_property
    def ranks(self) -> Floats:
        """1 for the best in each group. Equal scores share a rank; no score, no rank."""
        order = np.lexsort((-self.scores, self.groups))
        place = np.arange(self.data.n)
        new_group = np.diff(self.groups[order], prepend=0) != 0
        new_score = new_group | (np.diff(self.scores[order], prepend=0) < -_EQUAL)
        ranks = np.empty(self.data.n)
        ranks[order] = (
            1 + np.maximum.accumulate(place * new_score) - np.maximum.accumulate(place * new_group)
        )
        return np.where(np.isnan(self.scores), np.nan, ranks)

    def _solver_view(self) -> tuple[Objective, Solution]:
        if not (self.objective and self.solution):
            raise InputError("No two subjects share a scale, so nothing was estimated.")
        return self.objective, self.solution

    def _against_reference(self, variances: Floats) -> Floats:
        anchor = self.position(self.reference)
        own = int(np.searchsorted(self.solved, anchor))
        shared = self.covariance.times(np.eye(1, len(variances), own).T)[:, 0]
        together = np.flatnonzero(self.groups[self.solved] == self.groups[anchor])
        variances[together] += variances[own] - 2 * shared[together]
        variances[own] = 0
        return variances

    def subject_rows(self, limit: int | None = None) -> list[dict[str, Any]]:
        """One record for each subject, by group and then by rank."""
        order = np.lexsort((self.ranks, self.groups))[:limit]
        columns = (self.scores, self.standard_errors, self.groups, self.ranks)
        return [
            {
                "name": self.subjects[i],
                "score": score,
                "se": error,
                "group": group,
                "rank": None if math.isnan(rank) else int(rank),
            }
            for i, score, error, group, rank in zip(
                order.tolist(), *(column[order].tolist() for column in columns), strict=True
            )
        ]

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
        if self.solution and (error := self.covariance.relative_error):
            remarks.append(f"Standard errors are estimates, each good to about {error:.1%}.")
        return remarks

    def to_dict(self) -> dict[str, Any]:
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
            "subjects": self.subject_rows(),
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

    def blocks(self) -> Iterable[Block]:
        yield from self.summary_blocks()
        headers = ["group"] * (not self.existence.exists) + ["rank", "name", "score", "se"]
        records = self.subject_rows(ROWS_SHOWN)
        yield Table(headers, [[record[key] for key in headers] for record in records], decimals=4)
        if self.data.n > ROWS_SHOWN:
            yield f"{self.data.n - ROWS_SHOWN:,} more subjects are in the JSON and in exports."


def position_of(subject: Hashable, subjects: tuple[Hashable, ...]) -> int:
    if subject not in subjects:
        raise unknown_name("subject", str(subject), map(str, subjects))
    return subjects.index(subject)
