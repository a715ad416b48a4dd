import dataclasses
import html as markup
import itertools
import shutil
import subprocess

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import chainproof as cp
from chainproof import report
from chainproof.claims import Fault, Finding, Plot, Series, Slack, least_n
from chainproof.claims.paper import Paper
from chainproof.claims.wording import typeset
from chainproof.report import argument_layout
from chainproof.report.notation import computed, witness_text
from chainproof.report.typeset import mathml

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
    fault = Fault(NAMES, "minor", ["lem-1"], quote=NAMES, why=NAMES)
    sections = {"<b>x": [lemma, repaired, theorem]}
    letters = {
        "*": {"a": "$a$ is <b>x, or $c$.", "b": "Overridden.", "c": "$c$ is used.", "v": "Unused."},
        "lem-? other": {"b": "$b$ is a bound."},
    }
    paper = Paper("A paper", sections, source="a.py", faults=[fault], letters=letters)
    run = cp.verify(claims=paper)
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

    assert (
        page.locator("h2").first.inner_text()
        == "theorem is neither shown nor refuted. Its printed proof has a gap."
    )
    assert NAMES in page.locator(".finding .reason").first.inner_text()
    assert "3,979" in page.locator(".slack").first.inner_text()
    assert page.locator("mfrac").first.bounding_box()["height"] > 12
    assert page.locator(".plots img").evaluate("image => image.naturalWidth") > 0

    node = page.locator(".graph a[data-id=theorem]")
    node.hover()
    assert page.locator(".graph a.traced text").all_text_contents() == ["✗ lem-1", "? theorem"]
    node.click()
    assert page.locator(".card:target").get_attribute("id") == "theorem"

    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith("data:")] == [page.url.split("#")[0]]
    assert not errors


def test_the_page_filters_links_copies_and_prints(folder, browser):
    context = browser.new_context(color_scheme="dark", permissions=["clipboard-read"])
    page = context.new_page()
    page.goto((folder / "report.html").as_uri())
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"

    def shown():
        return page.locator(".card:visible").evaluate_all("cards => cards.map(card => card.id)")

    page.get_by_label("Search").focus()
    page.keyboard.type("MENDED")
    assert shown() == ["lem-1-repaired", "theorem"]
    page.get_by_label("Verdict").select_option("proved")
    page.get_by_label("Section").select_option("1")
    assert shown() == ["lem-1-repaired"]

    # A link to a claim that the filters hide still reaches it, and leads back.
    page.locator("#lem-1-repaired a[href='#lem-1']").press("Enter")
    assert page.locator(".card:target").is_visible()
    assert page.locator("#lem-1 a[href='#lem-1-repaired']").count() == 1

    page.locator("#lem-1 .copy").press("Enter")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()").startswith("chainproof verify lem-1")

    root = page.locator("#lem-1 .root")
    assert root.bounding_box()["width"] > root.locator("mi").bounding_box()["width"] + 8

    page.evaluate(
        "addEventListener('beforeprint', () => "
        "window.closedFolds = document.querySelectorAll('details:not([open])').length)"
    )
    page.pdf()
    assert page.evaluate("closedFolds") == 0 < page.locator("details:not([open])").count()
    page.set_viewport_size({"width": 650, "height": 900})
    page.emulate_media(media="print")
    assert page.locator(".scale").first.is_visible()


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("It is r**2*r**(4*r - 4).", r"It is ${r}^{2} \, {r}^{4 \, r - 4}$."),
        ("A factor sqrt(r), as d_K <= oo", r"A factor $\sqrt{r}$, as $d_{K} \le \infty$"),
        ("So 1/2*eps is a bound", r"So $1 / 2 \cdot \varepsilon$ is a bound"),
        ("By (7.16), eq-7.2-follows has 3 steps", "By (7.16), eq-7.2-follows has 3 steps"),
        ("x^ and x^-1 and x**y**z and --n", "x^ and x^-1 and x**y**z and --n"),
        ("So n^2 (x + 1) <= oo", r"So ${n}^{2} (x + 1) \le \infty$"),
        ("Eq(exp(y)**2, 1/(1 + E))", r"${(\mathrm{e}^{y})}^{2} = 1 / (1 + \mathrm{e})$"),
        ("Sum(g[i, j] - 1, (j, 1, n))*h", r"$(\sum_{j = 1}^{n} (g_{i , j} - 1)) \, h$"),
        ("(a rate r^2 at most)", "(a rate ${r}^{2}$ at most)"),
        ("y2 (x = 1, y = 2)", "$y_{2}$ $(x = 1 , y = 2)$"),
        ("The floor of Eq(x*gap, 1)", r"The floor of $x \, \mathrm{gap} = 1$"),
        ("g = T - E T", "$g = T - E T$"),
        ("e_max <= sqrt_D*log_D", r"$e_{\max} \le \sqrt{D} \, (\log D)$"),
        ("log_b(x)", "log_b(x)"),
        (NAMES, NAMES),
    ],
)
def test_formulas_are_found_in_computed_text(text, marked):
    assert computed(text, str, "${}$".format) == marked


def test_a_limit_is_set_as_one():
    witness = {"expression": "r**2*r**(4*r - 4)", "variable": "r", "limit": "oo"}
    assert witness_text(witness, str, str).endswith(
        r"r^{4 r - 2} \to \infty \text{ as } r \to \infty"
    )


def test_a_card_defines_just_the_letters_that_it_shows(folder):
    page = (folder / "report.html").read_text()
    card = page.split('id="lem-1"')[-1].split("</article>")[0]
    assert all(words in card for words in ("is &lt;b&gt;x", "is used", "is a bound"))
    assert "Overridden" not in card and "Unused" not in page


def test_text_stays_text(folder):
    page, errata = ((folder / name).read_text() for name in ("report.html", "errata.md"))
    assert "<b>x" not in page and "<i>1" not in page
    assert r"\<b\>x =1+1 \[red\] \$a\_b\$" in errata
    assert "**Repair (proved).** The mended form." in errata


@pytest.mark.parametrize("formula", [r"\text{<b>}", r"\href{x}{y}", "{", r"\frac", "a<b>c"])
def test_a_formula_cannot_add_to_the_page(formula):
    assert not any(
        part in typeset(f"${formula}$", markup.escape, mathml) for part in ("<b>", "href=")
    )


def test_prices_are_not_mathematics():
    assert typeset("From $5 to $6.", markup.escape, mathml) == "From $5 to $6."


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
