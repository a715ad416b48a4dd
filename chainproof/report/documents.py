"""What the report and the errata share: their templates' setting, and the words for verdicts."""

import re
from collections.abc import Callable, Mapping
from importlib import metadata

import jinja2

from chainproof.claims import Threshold, Verification
from chainproof.claims.context import RUN_LEVEL
from chainproof.claims.results import value_text


def render(
    template: str,
    run: Verification,
    filters: Mapping[str, Callable[..., object]],
    **values: object,
) -> str:
    """Fill one of the templates that lie beside this file."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("chainproof.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"value": value_text, "as_formula": _as_formula, **filters}
    return environment.get_template(template).render(run=run, provenance=_provenance(run), **values)


def _as_formula(threshold: Threshold) -> str:
    """A large n with its powers of ten raised."""
    text = re.sub(r"e\+0?", r"\\times 10^", str(threshold))
    raised = re.sub(r"\^([\d.]+)", r"^{\1}", text).replace("(", "{").replace(")", "}")
    return f"${raised}$" if "^" in text else text


def _provenance(run: Verification) -> str:
    settings = run.settings
    checked = sum(run.counts.values())
    total = sum(claim.check is not None for claim in run.paper.claims)
    scope = f"{checked} of {total}" if checked < total else f"all {total}"
    return (
        f"chainproof {metadata.version('chainproof')} checked {scope} claims, with the "
        f"{'thorough' if settings.thorough else 'quick'} profile, seed {settings.seed} and "
        f"n = {settings.n:,} in simulations. The chance of any false statistical refutation is "
        f"below {RUN_LEVEL:.1%}."
    )
