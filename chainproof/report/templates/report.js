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
