// What the page's scripts share, then the summary and the tables. Page.html joins the scripts into
// one module. None of them builds markup from a string, so a name can only ever become text.

const data = JSON.parse(document.getElementById("data").textContent);
const plan = data.plan;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) element.append(child);
  return element;
}

function html(tag, attributes, children = []) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Steps of the golden angle keep neighbouring devices apart, however many there are.
function coloured(index, classes) {
  const style = index < 0 ? "" : `--tint: 1; --hue: ${(255 + 137.5 * index) % 360}`;
  return { class: `device ${classes}`, style };
}

function formatQuantity(value, unit) {
  const rounded = Number(value.toPrecision(3));
  const power = Math.max(-3, Math.min(4, value ? Math.floor(Math.log10(rounded) / 3) : 0));
  const prefix = ["n", "µ", "m", "", "k", "M", "G", "T"][power + 3];
  return `${Number((rounded / 1000 ** power).toPrecision(3))} ${prefix}${unit}`;
}

function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function drawListing({ title, headings, rows }) {
  const align = (column) => ({ class: headings[column].startsWith(">") ? "right" : "" });
  const chip = (text) => html("span", coloured(text === "-" ? -1 : Number(text), "chip"), [text]);
  const heading = (text, column) => html("th", align(column), [text.replace(">", "")]);
  const cell = (text, column) =>
    html("td", align(column), [headings[column] === ">Device" ? chip(text) : text]);
  const table = html("table", {}, [
    html("tr", {}, headings.map(heading)),
    ...rows.map((row) => html("tr", {}, row.map(cell))),
  ]);
  return html("section", {}, [html("h2", {}, [title]), html("div", {}, [table])]);
}

document.title = `${data.title} · stagecut`;
document.querySelector("h1").textContent = data.title;
for (const [name, value] of data.facts)
  document.getElementById("facts").append(html("dt", {}, [name]), html("dd", {}, [value]));
for (const listing of data.listings) {
  const place = listing.title === "Stages" ? "stages" : "others";
  document.getElementById(place).append(drawListing(listing));
}
