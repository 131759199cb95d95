// The summary and the tables.

const data = JSON.parse(document.getElementById("data").textContent);

// Strings among the children become text, never markup.
function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

document.querySelector("h1").textContent = data.title;
for (const [name, value] of data.facts)
  document.getElementById("facts").append(html("dt", name), html("dd", value));
for (const { title, headings, rows } of data.listings) {
  const table = html("table", html("tr", ...headings.map((h) => html("th", h.replace(">", "")))));
  for (const row of rows) table.append(html("tr", ...row.map((cell) => html("td", cell))));
  document.getElementById("listings").append(html("h2", title), table);
}
