// Draws the graph, and answers clicks, searches and the toolbar.

const tree = buildTree(plan.nodes, plan.stages.length > 0);
const frame = document.querySelector("#graph .frame");
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "600 12px system-ui, sans-serif";
const transfers = groupBy(plan.transfers, (t) => `${t.from_stage} ${t.to_stage}`);
let zoom = 1;
let layout;

function shorten(text) {
  const letters = [...text];
  if (letters.length > 40) letters.splice(15, letters.length - 39, "…");
  return letters.join("");
}

// What an item says: its label, and a fainter note after it.
function wordsOf(item) {
  const label = shorten(item.label);
  if (!item.children) return [label, item.label === item.node.op ? "" : shorten(item.node.op)];
  if (!item.parent) return [label, ""];
  return item.open ? [`▾ ${label}`, ""] : [`▸ ${label}`, count(item.size, "node")];
}

function detailsOf({ node, path, label, size }) {
  if (!node) return `${path || label}: ${count(size, "node")}`;
  const module = node.module ? ` in ${node.module}` : "";
  return `${node.name || "(no name)"}: ${node.op}${module}. ${describePlacement(node)}`;
}

function drawItem(item) {
  const { x, y, width, height } = item;
  const kind = item.open ? (item.parent ? "open" : "open column") : item.children ? "" : "node";
  const element = svg("g", coloured(item.index, `item ${kind}`), [
    svg("title", {}, [detailsOf(item)]),
    svg("rect", { x, y, width, height, rx: item.children ? 5 : 12 }),
  ]);
  if (!item.open) {
    const [label, note] = wordsOf(item);
    const words = [label, svg("tspan", { dx: 6 }, [note])];
    element.append(svg("text", { x: x + width / 2, y: y + height / 2, class: "middle" }, words));
  }
  if (item.parent) {
    fill(element, { tabindex: 0, role: "button" }, []);
    if (item.children) element.setAttribute("aria-expanded", item.open);
    element.onclick = () => activate(item);
    element.onkeydown = (event) => event.key === "Enter" && activate(item);
  }
  return (item.element = element);
}

function drawHeading(group) {
  const attributes = coloured(group.index, group.parent ? "heading" : "heading top");
  return svg("text", { ...attributes, x: group.x + padding, y: group.y + 13 }, [wordsOf(group)[0]]);
}

// The plan gives bytes by pair of stages, so all the cuts of a pair share these lines.
function describeCut({ from, to }) {
  const tensors = transfers.get(`${from.stage} ${to.stage}`);
  if (!tensors) return [];
  const bytes = formatQuantity(tensors.reduce((sum, tensor) => sum + tensor.bytes, 0), "B");
  const several = tensors.length > 1 ? [`in ${count(tensors.length, "tensor")}`] : [];
  return [bytes, ...several, `to stage ${to.stage}`];
}

function drawEdge(edge) {
  const attributes = edge.cut ? coloured(edge.source.index, "edge cut") : { class: "edge" };
  const title = edge.cut ? [svg("title", {}, [describeCut(edge).join(" ")])] : [];
  return (edge.element = svg("path", { ...attributes, d: edge.path }, title));
}

// Labels stand in the gutter, above the pair's first cut, or else below the label before.
function drawCutLabels(edges) {
  const labels = [];
  for (const [column, cuts] of groupBy(edges.filter((edge) => edge.cut), (edge) => edge.from)) {
    let y = column.y - 6;
    cuts.sort((a, b) => a.source.y - b.source.y);
    for (const [first] of groupBy(cuts, (edge) => edge.to).values()) {
      const lines = describeCut(first);
      y = Math.max(y + 6, first.source.y + itemHeight - 14 * lines.length - 4);
      lines.forEach((line, i) => {
        const attributes = i ? { class: "faint" } : coloured(column.index, "bytes");
        y += 14;
        labels.push(svg("text", { ...attributes, x: column.x + column.width + 6, y }, [line]));
      });
    }
  }
  return labels;
}

function draw() {
  const widthOf = (item) => ruler.measureText(wordsOf(item).join(" ")).width;
  layout = layOut(tree, widthOf);
  const { items, edges, width, height } = layout;
  const arrow = svg(
    "marker",
    { id: "arrow", markerUnits: "userSpaceOnUse", orient: "auto", refX: 6, overflow: "visible" },
    [svg("path", { d: "M0 -3.5L7 0L0 3.5Z" })],
  );
  const open = items.filter((item) => item.open);
  frame.replaceChildren(
    svg("svg", { viewBox: `0 0 ${width} ${height}` }, [
      arrow,
      ...open.map(drawItem),
      ...edges.map(drawEdge),
      ...open.map(drawHeading),
      ...items.filter((item) => !item.open).map(drawItem),
      ...drawCutLabels(edges),
    ]),
  );
  setZoom(zoom);
}

function setZoom(wanted) {
  zoom = Math.min(Math.max(wanted, 0.05), 4);
  fill(frame.firstChild, { width: layout.width * zoom, height: layout.height * zoom }, []);
}

function choose(item) {
  document.getElementById("details").textContent = detailsOf(item);
  for (const element of frame.querySelectorAll(".chosen")) element.classList.remove("chosen");
  const edges = layout.edges.filter((edge) => edge.source === item || edge.target === item);
  for (const { element } of [item, ...edges]) element.classList.add("chosen");
}

function activate(item) {
  if (item.children) {
    const before = item.x;
    item.open = !item.open;
    draw();
    frame.scrollLeft += (item.x - before) * zoom;
  }
  choose(item);
  item.element.focus({ preventScroll: true });
}

function redrawWith(arrange) {
  tree.columns.forEach(arrange);
  draw();
}

// Each Enter goes to the next match.
let lastMatch = -1;
document.getElementById("search").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  const wanted = event.target.value.toLowerCase();
  const matches = plan.nodes.flatMap(({ name, op, module }, i) =>
    [name, op, module].some((text) => text.toLowerCase().includes(wanted)) ? i : [],
  );
  const next = Math.max(matches.findIndex((i) => i > lastMatch), 0);
  const found = matches.length ? `${next + 1} of ${matches.length}` : "No match";
  document.getElementById("found").value = found;
  if (!matches.length) return;
  lastMatch = matches[next];
  const leaf = tree.leaves[lastMatch];
  if (visibleItem(leaf) !== leaf) {
    for (const group of lineage(leaf.parent)) group.open = true;
    draw();
  }
  choose(leaf);
  leaf.element.scrollIntoView({ block: "center", inline: "center" });
};
document.getElementById("search").oninput = () => (lastMatch = -1);
document.getElementById("expand").onclick = () => redrawWith((column) => setAllOpen(column, true));
document.getElementById("reset").onclick = () => redrawWith(openOverview);
document.getElementById("smaller").onclick = () => setZoom(zoom / 1.25);
document.getElementById("larger").onclick = () => setZoom(zoom * 1.25);

redrawWith(openOverview);
