"""A fit's subjects in order, with intervals, ready to show or export."""

import io
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chainproof.errors import InputError
from chainproof.mle import intervals
from chainproof.mle.resampling import Bootstrap
from chainproof.mle.result import Columns, Fit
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
    """`columns` are aligned with `fit.subjects`; every output lists them by group and rank."""

    fit: Fit
    columns: Columns
    confidence: float
    is_elo: bool
    bootstrap: Bootstrap | None
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        summary = self.fit.summary()
        return summary | {
            "notes": [*summary["notes"], *self.notes],
            "confidence": self.confidence,
            "scale": "elo" if self.is_elo else "link",
            "bootstrap": self.bootstrap,
            "subjects": self.fit.records(self.columns),
        }

    def blocks(self) -> Iterable[Block]:
        yield from self.fit.summary_blocks()
        if self.bootstrap:
            yield from self.bootstrap.blocks()
        # With a band, the pointwise interval would not fit in 80 columns as well.
        hidden = ("lower", "upper") if "band_lower" in self.columns else ()
        shown = {key: column for key, column in self.columns.items() if key not in hidden}
        yield from self.fit.table_blocks(shown, decimals=1 if self.is_elo else 4)
        yield from self.notes

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame; its `to_pandas` gives a pandas one."""
        import polars as pl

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
    """Scores with intervals: from the standard errors, or percentiles of a `bootstrap`.

    `simultaneous` adds a band that holds for all subjects at once, and the ranks that it allows.
    `quasi` adds quasi-standard errors. `elo` puts scores on the scale 1500 + 400 u / ln 10.
    """
    scores, reach = fit.scores, intervals.critical_value(fit, confidence)
    notes = [f"Each interval holds with {100 * confidence:g}% confidence."]
    if bootstrap is None:
        errors = fit.standard_errors
        lower, upper = scores - reach * errors, scores + reach * errors
    else:
        errors = bootstrap.scores.std(axis=0, ddof=1)
        lower, upper = np.quantile(
            bootstrap.scores, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0
        )
    columns = fit.columns(errors) | {"lower": lower, "upper": upper}
    if simultaneous:
        if bootstrap is None:
            # No band is narrower than an interval, even where no error is finite.
            reach = max(reach, intervals.band_value(fit, confidence, np.random.default_rng(seed)))
        else:
            reach = intervals.largest_deviation(bootstrap.scores - scores, errors, confidence)
        lower, upper = scores - reach * errors, scores + reach * errors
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
    return Leaderboard(fit, columns, confidence, elo, bootstrap, tuple(notes))
