"""The verdicts of an earlier run."""

import json
from dataclasses import dataclass
from pathlib import Path

from chainproof.errors import InputError
from chainproof.runtime.display import FORMAT_VERSION


@dataclass(frozen=True)
class Expectation:
    """A claim's verdict, and its verdict for each link."""

    verdict: str | None
    links: dict[str, str]


def read_baseline(path: str | Path) -> dict[str, Expectation]:
    """Read what `verify --json` or `verify --verdicts-only` printed."""
    try:
        stored = json.loads(Path(path).read_bytes())
        newer = stored.get("format_version", FORMAT_VERSION) > FORMAT_VERSION
        expected = {} if newer else {str(c["id"]): _expectation(c) for c in stored["claims"]}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not the JSON output of `chainproof verify`.") from error
    if newer:
        raise InputError(f"{path} was written by a newer chainproof. Upgrade to read it.")
    return expected


def _expectation(claim: dict) -> Expectation:
    links = {link: outcome["verdict"] for link, outcome in claim.get("links", {}).items()}
    return Expectation(claim["verdict"], links)
