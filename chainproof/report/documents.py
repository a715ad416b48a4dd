"""What the report and the errata share: their templates' setting, and the words for verdicts."""

import functools
from collections.abc import Callable, Mapping
from importlib import metadata

import jinja2
from markupsafe import Markup

from chainproof.claims import Verification
from chainproof.claims.context import RUN_LEVEL
from chainproof.claims.results import spaced, value_text
from chainproof.claims.wording import as_formula, typeset
from chainproof.report.glossary import Glossary
from chainproof.report.notation import computed, witness_text


def render(
    template: str,
    run: Verification,
    words: Callable[[str], str],
    formula: Callable[[str], str],
    filters: Mapping[str, Callable[..., object]] | None = None,
    **values: object,
) -> str:
    """Fill one of the templates that lie beside this file.

    `words` escapes prose for the template's language, and `formula` sets LaTeX in it.
    """

    glossary = Glossary(run.paper.letters, formula)

    def safely(writer: Callable[..., str], value: object) -> Markup:
        return Markup(writer(value, words, glossary.formula))

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("chainproof.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "text": lambda text: words(str(text)),
        "typeset": functools.partial(safely, typeset),
        "computed": functools.partial(safely, computed),
        "witness": functools.partial(safely, witness_text),
        "value": value_text,
        "spaced": spaced,
        "as_formula": lambda threshold: as_formula(str(threshold)),
        **(filters or {}),
    }
    values |= {"run": run, "provenance": _provenance(run), "glossary": glossary}
    return environment.get_template(template).render(values)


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
