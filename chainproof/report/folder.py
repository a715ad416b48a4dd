"""Write a verification's report, errata and JSON into one folder."""

from pathlib import Path

from chainproof.claims import Verification
from chainproof.errors import InputError
from chainproof.runtime.files import require_writable, write_output

_FILE_NAMES = ("report.html", "errata.md", "errata.tex", "results.json")


def require_report_folder(folder: Path) -> None:
    """Check before a long run that its report will have a place."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. The report needs a folder.")
    for name in _FILE_NAMES:
        require_writable(folder / name)


def write_report(verification: Verification, folder: str | Path) -> Path:
    """Write a `verification` as report.html, errata.md, errata.tex and results.json in `folder`.

    Returns the path of the first.

    >>> write_report(cp.verify("asm-2", links="bradley-terry"), "report").name
    'report.html'
    """
    from chainproof.report.errata import latex_errata, markdown_errata
    from chainproof.report.page import html_report

    folder = Path(folder)
    require_report_folder(folder)
    writers = (html_report, markdown_errata, latex_errata, Verification.to_json)
    for name, writer in zip(_FILE_NAMES, writers, strict=True):
        write_output(folder / name, writer(verification))
    return folder / _FILE_NAMES[0]
