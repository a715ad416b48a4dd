"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex

import pytest
from matplotlib import pyplot
from support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
# A block whose opening line has title="NAME" is a file that later examples use.
BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, file_name, code in BLOCK.findall(page.read_text("utf-8")):
        if file_name:
            (tmp_path / file_name).write_text(code, "utf-8")
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                words = shlex.split(line.removeprefix("uv run "), comments=True)
                if words[:1] == ["chainproof"]:
                    result = run(*words[1:])
                    assert (result.status, bool(result.out)) == (0, True), f"{line}\n{result.err}"
    pyplot.close("all")


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
