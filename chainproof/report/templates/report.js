const graph = document.querySelector(".graph svg");

function reachable(start, neighbours) {
  const found = new Set([start]);
  for (const id of found) neighbours[id].forEach((next) => found.add(next));
  return found;
}

function trace(id) {
  const lines = id ? [reachable(id, premises), reachable(id, users)] : [];
  graph.classList.toggle("tracing", Boolean(id));
  for (const node of graph.querySelectorAll("a")) {
    node.classList.toggle("traced", lines.some((line) => line.has(node.dataset.id)));
  }
  for (const arc of graph.querySelectorAll("path")) {
    const { premise, user } = arc.dataset;
    arc.classList.toggle("traced", lines.some((line) => line.has(premise) && line.has(user)));
  }
}

for (const node of graph.querySelectorAll("a")) {
  node.onmouseenter = node.onfocus = () => trace(node.dataset.id);
  node.onmouseleave = node.onblur = () => trace(null);
}

const filters = document.querySelector(".filters");
const cards = [...document.querySelectorAll(".card")];

function filter() {
  const { words, verdict, section } = filters.elements;
  const wanted = words.value.toLowerCase().split(/\s+/);
  for (const card of cards) {
    const text = `${card.textContent} ${card.dataset.words}`.toLowerCase();
    card.hidden = !(
      wanted.every((word) => text.includes(word)) &&
      ["", card.dataset.verdict].includes(verdict.value) &&
      ["", card.closest("section").dataset.section].includes(section.value)
    );
  }
  for (const group of document.querySelectorAll(".family, [data-section]")) {
    group.hidden = !group.querySelector(".card:not([hidden])");
  }
  const shown = cards.filter((card) => !card.hidden).length;
  filters.querySelector("output").value = `${shown} of ${cards.length} shown`;
}

filters.oninput = filter;
filters.onsubmit = (event) => event.preventDefault();
filter();

async function copy(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
  // A link must reach its claim even when the filters hide it.
  const id = target.closest("a")?.getAttribute("href").slice(1);
  if (id && document.getElementById(id)?.hidden) {
    filters.reset();
    filter();
  }
});

let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open])")];
  folded.forEach((fold) => (fold.open = true));
});
addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)));
