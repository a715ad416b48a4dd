import dataclasses
import itertools
import shutil
import subprocess

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chainproof as cp
from chainproof import report
from chainproof.claims import Finding, Plot, Series, Slack, least_n
from chainproof.report import argument_layout
from chainproof.report.typeset import as_html

NAMES = r"<b>x =1+1 [red] $a_b$ O'Neil 50% \input{x} θ 中"


@cp.claim("lem-1", "Lemma <i>1</i>", method="instances", links=["bradley-terry", "normal:sigma=1"])
def lemma(run):
    r"""For all $a<b$, $\sum_{i=1}^n \frac{a_i}{b} \le \sqrt{n}$ & more."""
    evidence = {"rows": [{"k": 1, "name": NAMES}], NAMES: {"deep": [1.5, None]}}
    return Finding(
        cp.Verdict(cp.Status.REFUTED, NAMES, (NAMES,), evidence, {NAMES: NAMES}),
        bites_from_n=least_n(lambda n: n - 123_456, r"$d_1 \le 1$"),
        slack=[Slack("The step $d_K$", 7958.0, 2.0), Slack("Nothing seen", 1, 0)],
        plots=[Plot(r"$\unknown$", "$k$", "size", [Series("$B_k$", [1, 2], [3, 4], "steps")])],
    )


@cp.claim("lem-1-repaired", method="symbolic")
def repaired(run):
    """The mended form."""
    return cp.Verdict(cp.Status.PROVED, "It holds.")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    theorem = dataclasses.replace(repaired, id="theorem", depends_on=("lem-1",))
    run = cp.verify(claims=[lemma, repaired, theorem])
    return report.write_report(run, tmp_path_factory.mktemp("report")).parent


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    offline = ["background-networking", "component-update", "sync"]
    flags = [*(f"--disable-{name}" for name in offline), "--no-first-run"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_works_offline_in_a_browser(folder, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 700})
    page.set_default_timeout(120_000)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((folder / "report.html").as_uri())

    assert page.locator("h2").first.inner_text() == "Findings"
    assert NAMES in page.locator(".finding .reason").first.inner_text()
    assert "3,979" in page.locator(".slack").first.inner_text()
    assert page.locator("mfrac").first.bounding_box()["height"] > 12
    assert page.locator(".plots img").evaluate("image => image.naturalWidth") > 0

    node = page.locator(".graph a[data-id=theorem]")
    node.hover()
    assert page.locator(".graph a.traced text").all_text_contents() == ["✗ lem-1", "✓ theorem"]
    node.click()
    assert page.locator(".card:target").get_attribute("id") == "theorem"

    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith("data:")] == [page.url.split("#")[0]]
    assert not errors


def test_text_stays_text(folder):
    page, errata = ((folder / name).read_text() for name in ("report.html", "errata.md"))
    assert "<b>x" not in page and "<i>1" not in page
    assert r"\<b\>x =1+1 \[red\] \$a\_b\$" in errata
    assert "**Repair (proved).** The mended form." in errata


@pytest.mark.parametrize("formula", [r"\text{<b>}", r"\href{x}{y}", "{", r"\frac", "a<b>c"])
def test_a_formula_cannot_add_to_the_page(formula):
    assert not any(part in as_html(f"${formula}$") for part in ("<b>", "href="))


def test_prices_are_not_mathematics():
    assert as_html("From $5 to $6.") == "From $5 to $6."


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_the_latex_errata_compile(folder):
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "errata.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert result.returncode == 0, result.stdout


@given(st.integers(1, 60), st.floats(0, 0.2), st.integers(0, 99))
def test_boxes_stand_apart_on_the_page_and_below_their_premises(n, p, seed):
    graph = nx.DiGraph()
    graph.add_nodes_from(f"claim-{k}" for k in range(n))
    edges = nx.gnp_random_graph(n, p, seed).edges
    graph.add_edges_from((f"claim-{a}", f"claim-{b}") for a, b in edges)
    boxes = argument_layout.lay_out(graph).boxes
    assert all(boxes[premise].y < boxes[user].y for premise, user in graph.edges)
    assert all(b.width / 2 <= b.x <= argument_layout.WIDTH - b.width / 2 for b in boxes.values())
    for one, other in itertools.combinations(boxes.values(), 2):
        assert one.y != other.y or abs(one.x - other.x) >= (one.width + other.width) / 2
