"""A fit's subjects in order, with intervals, ready to show or export."""

import dataclasses
import io
import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chainproof.data.forks import require_polars
from chainproof.errors import InputError
from chainproof.mle.groups import listed
from chainproof.mle.inference import intervals, uncertainty
from chainproof.mle.inference.resampling import Bootstrap
from chainproof.mle.result import Columns, Fit
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Result
from chainproof.runtime.files import require_writable, write_output

if TYPE_CHECKING:
    import polars as pl

ELO_POINTS = 400 / math.log(10)
ELO_CENTRE = 1500
_ON_THE_SCALE = ("score", "lower", "upper", "band_lower", "band_upper")
_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard(Result):
    """`columns` are aligned with `fit.subjects`; every output lists them by group and rank.

    `withheld` lists, under each reason, the subjects that have a score but no interval.
    """

    fit: Fit
    columns: Columns
    confidence: float
    is_elo: bool
    bootstrap: Bootstrap | None
    withheld: dict[str, list[Hashable]]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        summary = self.fit.summary()
        return summary | {
            "notes": [*summary["notes"], *self.notes],
            "confidence": self.confidence,
            "scale": "elo" if self.is_elo else "link",
            "bootstrap": self.bootstrap,
            "withheld": self.withheld,
            "subjects": self.fit.records(self.columns),
        }

    def blocks(self) -> Iterable[Block]:
        yield from self.fit.summary_blocks()
        if self.bootstrap:
            yield from self.bootstrap.blocks()
        # With a band, the pointwise interval would not fit in 80 columns as well.
        hidden = ("lower", "upper") if "band_lower" in self.columns else ()
        shown = {key: column for key, column in self.columns.items() if key not in hidden}
        yield from self.fit.table_blocks(shown, self.fit.decimals - 3 * self.is_elo)
        yield from self.notes

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame; its `to_pandas` gives a pandas one."""
        import polars as pl

        require_polars()
        frame = pl.DataFrame(self.fit.records(self.columns), infer_schema_length=None)
        return frame.fill_nan(None)

    def save(self, path: str | Path) -> Path:
        """Write CSV, JSON or Parquet, by the name's ending."""
        suffix = require_export_path(path)
        if suffix == ".json":
            return write_output(path, self.to_json())
        frame, content = self.to_frame(), io.BytesIO()
        if suffix == ".parquet":
            frame.write_parquet(content)
        else:
            import polars as pl

            if frame["name"].dtype == pl.String:
                # A leading apostrophe stops a spreadsheet from running a name as a formula.
                frame = frame.with_columns(pl.col("name").str.replace(_FORMULA_START, "'$0"))
            frame.write_csv(content)
        return write_output(path, content.getvalue())


def require_export_path(path: str | Path) -> str:
    """Check where an export will go before the work starts, and return its ending."""
    require_writable(Path(path))
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".json", ".parquet"):
        raise InputError(f"Cannot export to {path}: end the name with .csv, .json or .parquet.")
    return suffix


def leaderboard(
    fit: Fit,
    confidence: float = 0.95,
    *,
    bootstrap: Bootstrap | None = None,
    simultaneous: bool = False,
    quasi: bool = False,
    elo: bool = False,
    seed: int = 0,
) -> Leaderboard:
    """The scores of a `fit`, with their intervals and ranks.

    Parameters
    ----------
    confidence
        The chance that an interval holds.
    bootstrap
        The result of `bootstrap`. Each interval is stretched to its percentiles.
    simultaneous, seed
        Add a band that holds for all subjects at once, and the ranks that it allows. The seed is
        for simulating its width.
    quasi
        Add quasi-standard errors.
    elo
        Put scores on the scale 1500 + 400 u / ln 10.

    Returns
    -------
    A `Leaderboard`, whose `columns` are aligned with `fit.subjects`. `to_frame` and `save` export
    it.

    Examples
    --------
    >>> board = leaderboard(fit("example:baseball"), elo=True)
    >>> round(board.columns["score"].max())
    1592
    """
    # Resampled clusters need the sandwich's check, even where the fit did not ask for it.
    needs_sandwich = bootstrap and fit.has_clusters and not fit.is_robust
    view = dataclasses.replace(fit, is_robust=True) if needs_sandwich else fit
    scores, errors, found = fit.scores, fit.standard_errors, uncertainty.of_scores(view)
    notes = [f"Each interval holds with {100 * confidence:g}% confidence."]
    if bootstrap and not fit.has_covariance:
        found = dataclasses.replace(found, withheld=uncertainty.too_few_to_resample(fit))

    def stretched(limits: tuple[Floats, Floats], low: Floats, high: Floats) -> Floats:
        # Resamples repeat the data's own bias and hide what few clusters hide, so they only widen.
        widest = np.fmin(limits[0], low), np.fmax(limits[1], high)
        return np.where(found.is_withheld, np.nan, widest)

    lower, upper = found.interval(confidence)
    if bootstrap:
        errors = np.where(found.is_withheld, np.nan, bootstrap.scores.std(axis=0, ddof=1))
        tails = [(1 - confidence) / 2, (1 + confidence) / 2]
        percentiles = np.quantile(bootstrap.scores, tails, axis=0, method="weibull")
        lower, upper = stretched((lower, upper), *percentiles)
    columns = fit.columns(errors) | {"lower": lower, "upper": upper}
    if simultaneous:
        band = found.band(intervals.band_confidence(view, confidence, np.random.default_rng(seed)))
        if bootstrap:
            reach = intervals.largest_deviation(bootstrap.scores - scores, errors, confidence)
            band = tuple(stretched(band, scores - reach * errors, scores + reach * errors))
        lower, upper = stretched(band, lower, upper)
        best, worst = intervals.rank_intervals(fit, lower, upper)
        columns |= {
            "band_lower": lower,
            "band_upper": upper,
            "rank_best": best,
            "rank_worst": worst,
        }
        notes = [
            f"All bands and rank intervals hold together with {100 * confidence:g}% confidence."
        ]
    if quasi:
        columns["quasi_se"], miss = intervals.quasi_standard_errors(fit)
        notes.append(f"Quasi-standard errors give each difference's error to within {miss:.1%}.")
    if elo:
        columns |= {
            key: ELO_CENTRE + ELO_POINTS * columns[key] for key in _ON_THE_SCALE if key in columns
        }
        columns |= {key: ELO_POINTS * columns[key] for key in ("se", "quasi_se") if key in columns}
        notes.append(f"Scores are on the Elo scale, {ELO_CENTRE} + 400 u / ln 10.")
        if fit.parameters:
            notes.append("Parameters stay on the link's own scale.")
    withheld = {
        reason: [fit.subjects[i] for i in fit.order[mask[fit.order]]]
        for reason, mask in found.withheld.items()
    }
    for reason, names in withheld.items():
        notes.append(f"No interval where {reason}: {listed(map(str, names), len(names))}.")
    return Leaderboard(fit, columns, confidence, elo, bootstrap, withheld, tuple(notes))
