// The predicted timeline: a row for each device, and a bar for each run of a stage.

function drawTimeline(runs, frame) {
  const [left, top, rowHeight] = [76, 26, 30];
  const devices = [...new Set(runs.map((run) => run.index))].sort((a, b) => a - b);
  const end = runs.reduce((latest, run) => Math.max(latest, run.end), 0) || 1e-9;
  const width = Math.max(frame.clientWidth - 20, 640);
  const height = top + devices.length * rowHeight + 6;
  const xOf = (seconds) => left + (seconds / end) * (width - left - 20);
  const yOf = (index) => top + devices.indexOf(index) * rowHeight;
  const picture = svg("svg", { width, height });

  const decade = 10 ** Math.floor(Math.log10(end / 10));
  const tick = [1, 2, 5, 10].map((n) => n * decade).find((step) => end / step <= 10) ?? end;
  for (let i = 0; i * tick <= end; ++i) {
    const x = xOf(i * tick);
    picture.append(
      svg("line", { x1: x, x2: x, y1: top - 5, y2: height }),
      svg("text", { x, y: 12, class: "faint middle" }, [i ? formatQuantity(i * tick, "s") : "0"]),
    );
  }
  for (const index of devices)
    picture.append(svg("text", { x: 10, y: yOf(index) + 12 }, [`Device ${index}`]));

  const bars = runs.map((run) => {
    const [x, y] = [xOf(run.start), yOf(run.index)];
    const length = Math.max(xOf(run.end) - x, 1);
    const job = `${run.request + 1}${plan.microbatch.pieces > 1 ? `.${run.piece + 1}` : ""}`;
    const full = `Request ${job}, stage ${run.stage}`;
    const label = [full, `${job}: stage ${run.stage}`, job, ""].find((t) => t.length * 7 <= length);
    const bar = svg("g", coloured(run.index, run.request % 2 ? "bar odd" : "bar"), [
      svg("title", {}, [`${full}: ${formatQuantity(run.end - run.start, "s")}`]),
      svg("rect", { x, y, width: length, height: 24, rx: 3 }),
      svg("text", { x: x + length / 2, y: y + 12, class: "middle" }, [label]),
    ]);
    bar.onpointerenter = () => follow(run.request);
    bar.onpointerleave = () => follow(null);
    return picture.appendChild(bar);
  });
  const follow = (request) =>
    bars.forEach((bar, i) => bar.classList.toggle("followed", runs[i].request === request));
  frame.replaceChildren(picture);
}

if (data.timeline.length) {
  document.getElementById("timeline").hidden = false;
  const redraw = () => drawTimeline(data.timeline, document.querySelector("#timeline .frame"));
  addEventListener("resize", redraw);
  redraw();
}
