// Places the visible items, and routes the edges between them.
//
// Columns stand side by side. Inside an open group, data flows down through rows of its children.
// An edge between neighbouring rows is a curve. A longer one runs down a track at the right of the
// innermost group that holds both its ends. A cut runs along a track in the gutter between two
// columns and, if it skips a column, along a rail above them all.

const itemHeight = 24;
const headerHeight = 28;
const rowGap = 22;
const padding = 10;
const trackGap = 8;
const labelRoom = 84;
const maxRowItems = 4;

// The item that stands for a leaf: its outermost closed group, or else itself.
function visibleItem(leaf) {
  let item = leaf;
  for (let group = leaf.parent; group; group = group.parent) if (!group.open) item = group;
  return item;
}

function lineage(item) {
  return item ? [...lineage(item.parent), item] : [];
}

// One edge for each pair of visible items. Inside a column, `from` and `to` are the items that hold
// its ends among the children of one group. For a cut they are the columns.
function visibleEdges(leaves) {
  const items = leaves.map(visibleItem);
  const sources = new Map(items.map((item) => [item, new Set([item])]));
  const edges = [];
  leaves.forEach((leaf, i) => {
    const target = items[i];
    for (const source of leaf.node.inputs.map((input) => items[input])) {
      if (!source || sources.get(target).has(source)) continue;
      sources.get(target).add(source);
      const [a, b] = [lineage(source), lineage(target)];
      const fork = a.findIndex((item, depth) => item !== b[depth]);
      edges.push({ source, target, from: a[fork], to: b[fork], cut: fork === 0 });
    }
  });
  return edges;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return groups;
}

function assignRows(group, edges) {
  const ranks = new Map();
  const entering = groupBy(edges, (edge) => edge.to);
  for (const child of group.children) {
    const before = (entering.get(child) ?? []).map((edge) => ranks.get(edge.from) ?? -1);
    ranks.set(child, before.reduce((a, b) => Math.max(a, b), -1) + 1);
  }
  group.rows = [];
  // A rank first appears after the one before it, so these come in order.
  for (const peers of groupBy(group.children, (child) => ranks.get(child)).values())
    while (peers.length) group.rows.push(peers.splice(0, maxRowItems));
  group.rows.forEach((row, number) => row.forEach((child) => (child.row = number)));
}

function isShort({ source, target, from, to }) {
  for (let item = source; item !== from; item = item.parent)
    if (item.row !== item.parent.rows.length - 1) return false;
  for (let item = target; item !== to; item = item.parent) if (item.row !== 0) return false;
  return to.row === from.row + 1;
}

// The long edges from one item share a track. Short spans go inside, so that nested skips nest.
// Gives the number of tracks.
function assignTracks(edges) {
  const spans = [...groupBy(edges, (edge) => edge.source).values()].map((members) => ({
    members,
    first: members[0].from.row,
    last: members.reduce((row, edge) => Math.max(row, edge.to.row), 0),
  }));
  const tracks = [];
  for (const span of spans.sort((a, b) => a.last - a.first - (b.last - b.first))) {
    const apart = (other) => other.last < span.first || span.last < other.first;
    let track = tracks.findIndex((others) => others.every(apart));
    if (track < 0) track = tracks.push([]) - 1;
    tracks[track].push(span);
    for (const edge of span.members) edge.track = track;
  }
  return tracks.length;
}

const rowWidth = (row) => row.reduce((sum, child) => sum + child.width + padding, -padding);
const rowHeight = (row) => Math.max(...row.map((child) => child.height));

function measure(item, edgesIn, widthOf) {
  item.width = widthOf(item) + 2 * padding;
  item.height = itemHeight;
  if (!item.open) return;
  const edges = edgesIn.get(item) ?? [];
  for (const child of item.children) measure(child, edgesIn, widthOf);
  assignRows(item, edges);
  item.inner = Math.max(widthOf(item), ...item.rows.map(rowWidth));
  item.width = item.inner + 2 * padding + trackGap * assignTracks(edges.filter((e) => !isShort(e)));
  item.height = item.rows.reduce((sum, row) => sum + rowHeight(row) + rowGap, headerHeight) - 4;
}

function place(item, x, y, visible) {
  visible.push(Object.assign(item, { x, y }));
  if (!item.open) return;
  y += headerHeight + 6;
  for (const row of item.rows) {
    let left = x + padding + (item.inner - rowWidth(row)) / 2;
    for (const child of row) {
      place(child, left, y, visible);
      left += child.width + padding;
    }
    y += rowHeight(row) + rowGap;
  }
}

function route(edge) {
  const { source, target, from, to } = edge;
  const [x1, y1] = [source.x + source.width / 2, source.y + source.height];
  const [x2, y2] = [target.x + target.width / 2, target.y];
  if (!edge.cut && edge.track === undefined)
    return `M${x1} ${y1}V${y2 - rowGap}C${x1} ${y2 - 8} ${x2} ${y2 - 20} ${x2} ${y2 - 5}V${y2}`;
  let middle;
  if (edge.cut) {
    const exit = from.x + from.width + labelRoom + edge.exit * trackGap;
    const entry = to.x - padding - edge.entry * trackGap;
    const rail = padding + edge.rail * trackGap;
    middle = edge.rail === undefined ? `H${exit}` : `H${exit}V${rail}H${entry}`;
  } else {
    const group = from.parent;
    middle = `H${group.x + padding + group.inner + (edge.track + 1) * trackGap}`;
  }
  return `M${x1} ${y1}v6${middle}V${y2 - 11}H${x2}V${y2}`;
}

// `widthOf` gives the width of an item's label. Groups come before their children in `items`.
function layOut({ leaves, columns }, widthOf) {
  const edges = visibleEdges(leaves);
  const edgesIn = groupBy(edges, (edge) => edge.from.parent);
  for (const column of columns) {
    measure(column, edgesIn, widthOf);
    column.exits = column.entries = 0;
  }

  let rails = 0;
  for (const cuts of groupBy(edges.filter((edge) => edge.cut), (edge) => edge.source).values()) {
    const exit = cuts[0].from.exits++;
    let rail;
    for (const [to, members] of groupBy(cuts, (edge) => edge.to)) {
      const skips = to.position !== cuts[0].from.position + 1;
      const way = skips ? { exit, rail: (rail ??= rails++), entry: to.entries++ } : { exit };
      for (const edge of members) Object.assign(edge, way);
    }
  }

  const items = [];
  let [width, height] = [padding, 0];
  for (const column of columns) {
    place(column, width + column.entries * trackGap + 4, padding + rails * trackGap + 4, items);
    width = column.x + column.width + padding;
    if (column.exits) width += labelRoom + column.exits * trackGap;
    height = Math.max(height, column.y + column.height + padding);
  }
  for (const edge of edges) edge.path = route(edge);
  return { items, edges, width, height };
}
