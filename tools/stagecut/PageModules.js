// Sorts the nodes into a tree of items. An item is a node, or a group with `children`, which is
// open or closed. A column is a group at the top: a stage or, before there are stages, a run of
// nodes with one annotation.
//
// A group holds only nodes that follow one another in the plan's order, so closing groups never
// makes a cycle. A module that is called twice is therefore two groups.

const maxDepth = 32;
const maxChildren = 32;
const overviewItems = 10;

function runsOf(items, keyOf) {
  const runs = [];
  items.forEach((item, i) => {
    if (i === 0 || keyOf(item) !== keyOf(items[i - 1])) runs.push([]);
    runs.at(-1).push(item);
  });
  return runs;
}

function makeGroup(label, path, children) {
  // Long lists are divided, so that a model without modules can be explored too.
  while (children.length > maxChildren) {
    const all = children;
    const length = Math.min(maxChildren, Math.ceil(all.length / 8));
    children = [];
    for (let i = 0; i < all.length; i += length) {
      const part = all.slice(i, i + length);
      const [from, to] = [part[0].from ?? part[0].label, part.at(-1).to ?? part.at(-1).label];
      children.push(part[1] ? { ...makeGroup(`${from} … ${to}`, path, part), from, to } : part[0]);
    }
  }
  const size = children.reduce((sum, child) => sum + child.size, 0);
  return { label, path, children, size, index: children[0].index, open: false };
}

// The leaves agree in the first `depth` parts of their module paths.
function groupLeaves(leaves, depth) {
  return runsOf(leaves, (leaf) => leaf.parts[depth] ?? leaf).map((run) => {
    const parts = run[0].parts;
    // "layer.2" says more than "2".
    const start = depth > 0 && /^\d+$/.test(parts[depth]) ? depth - 1 : depth;
    if (run.length === 1)
      return Object.assign(run[0], { label: parts.slice(start).join(".") || run[0].node.op });
    let end = depth + 1;
    while (end < parts.length && run.every((leaf) => leaf.parts[end] === parts[end])) ++end;
    const [label, path] = [start, 0].map((first) => parts.slice(first, end).join("."));
    return makeGroup(label, path, groupLeaves(run, end));
  });
}

function describePlacement({ stage, index }) {
  if (stage < 0 && index < 0) return "Unassigned";
  const field = (value) => (value < 0 ? "unassigned" : value);
  return `Stage ${field(stage)} · device ${field(index)}`;
}

function adopt(group) {
  for (const child of group.children ?? []) {
    child.parent = group;
    child.column = group.column;
    adopt(child);
  }
}

function buildTree(nodes, staged) {
  const leaves = nodes.map((node) => {
    const parts = node.module ? node.module.split(".") : [];
    if (parts.length > maxDepth) parts.push(parts.splice(maxDepth).join("."));
    return { node, parts, size: 1, index: node.index };
  });
  const ordered = staged ? [...leaves].sort((a, b) => a.node.stage - b.node.stage) : leaves;
  const columns = runsOf(ordered, (leaf) => describePlacement(leaf.node)).map((run, position) => {
    const column = makeGroup(describePlacement(run[0].node), "", groupLeaves(run, 0));
    adopt(Object.assign(column, { column, position, stage: run[0].node.stage, open: true }));
    return column;
  });
  return { leaves, columns };
}

function setAllOpen(group, open) {
  for (const child of group.children.filter((item) => item.children)) {
    child.open = open;
    setAllOpen(child, open);
  }
}

// Opens a whole level at a time, so that like modules look alike, and then any module that holds
// most of the column.
function openOverview(column) {
  setAllOpen(column, false);
  let shown = column.children;
  for (;;) {
    const closed = shown.filter((item) => item.children);
    const opening = (groups) => shown.flatMap((one) => (groups.includes(one) ? one.children : one));
    const fits = opening(closed).length <= overviewItems;
    const chosen = fits ? closed : closed.filter((group) => group.size > column.size / 2);
    if (!chosen.length) return;
    shown = opening(chosen);
    for (const group of chosen) group.open = true;
  }
}
