// Names come from the recordings. They reach the page only as text nodes or on a canvas.
"use strict";

const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];
const recordings = JSON.parse(document.getElementById("recordings").textContent).map(
  (recording, index, all) => ({
    ...recording,
    name: recording.summary.recording,
    colour: palette[index % palette.length],
    oldColour: palette[(index + Math.min(all.length, 3)) % palette.length],
  }));

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const formatTime = (ms) => ms < 1000 ? `${digits.format(ms)} ms` : `${digits.format(ms / 1000)} s`;
const translucent = (colour) => `${colour}66`;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function note(text) {
  return Object.assign(element("p", text), { className: "note" });
}

// Summaries

function collectionTable(byName) {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  return element("table",
    row("th", ["Collection", "Generation", "Count", "Mean pause", "Total pause", "Mean elapsed"]),
    ...byName.map((totals) => row("td", [
      totals.name, totals.generation, totals.count, formatTime(totals.mean_pause_ms),
      formatTime(totals.total_pause_ms), formatTime(totals.mean_elapsed_ms)])));
}

function summaryCard({ name, colour, summary }) {
  const card = element("article", element("h3", name), note(summary.setup));
  card.style.borderLeftColor = colour;
  card.append(element("ul", ...summary.findings.map((finding) => element("li", finding))));
  if (summary.collections > 0) {
    card.append(collectionTable(summary.by_name), element("p",
      `Longest pause: ${formatTime(summary.max_pause_ms)}. Delays, stalls included: 99th percentile ` +
      `${formatTime(summary.p99_delay_ms)}, longest ${formatTime(summary.max_delay_ms)}. GC CPU time ` +
      `(${summary.gc_cpu_is_estimate ? "estimate" : "measured"}): ${formatTime(summary.gc_cpu_ms)}` +
      (summary.gc_cpu_ms_per_gb == null ? "." : `, or ${formatTime(summary.gc_cpu_ms_per_gb)} per GB.`)));
  }
  return card;
}

// Axes and series

const axis = (text, options) => ({ title: { display: true, text }, beginAtZero: true, ...options });
const timeAxis = () => axis("Seconds since the start", { type: "linear" });

// The least and the greatest positive coordinate, or nothing if there is none.
function extent(datasets, coordinates) {
  const values = datasets.flatMap(({ data }) => data)
    .flatMap((point) => coordinates.map((coordinate) => point[coordinate]))
    .filter((value) => value > 0).sort((a, b) => a - b);
  return values.length === 0 ? [] : [values[0], values.at(-1)];
}

// Pauses of different collectors can lie orders of magnitude apart.
function durationAxis(text, [least, greatest]) {
  if (!(greatest > 50 * least)) return axis(text);
  const [first, last] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(greatest))];
  return axis(`${text}, log scale`, {
    type: "logarithmic",
    min: 10 ** first,
    max: 10 ** last,
    afterBuildTicks(scale) {
      scale.ticks = Array.from({ length: last - first + 1 }, (_, i) => ({ value: 10 ** (first + i) }));
    },
    ticks: { callback: (value) => digits.format(value) },
  });
}

function series({ name, colour }, data, options) {
  return { label: name, data, borderColor: colour, backgroundColor: colour, ...options };
}

const points = (pairs) => pairs.map(([x, y]) => ({ x, y }));
const line = { showLine: true, pointRadius: 0, pointHitRadius: 6, borderWidth: 1.5 };
const oldMarks = ({ oldColour }) =>
  ({ pointStyle: "triangle", pointRadius: 5, borderColor: oldColour, backgroundColor: oldColour });
const cpuLabel = ({ name, summary }) => summary.gc_cpu_is_estimate ? `${name} (estimate)` : name;

function byGeneration(measure) {
  return recordings.flatMap((recording) => [
    series(recording, points(recording.young[measure]), {
      label: `${recording.name} young`, pointRadius: 2.5, borderWidth: 0,
      backgroundColor: `${recording.colour}aa`,
    }),
    series(recording, points(recording.old[measure]), {
      label: `${recording.name} old`, ...oldMarks(recording),
    }),
  ]);
}

// A chart with nothing to show, or with one bar and so nothing to compare, gives up its place.
function draw(id, type, allDatasets, { labels, ...options }) {
  const figure = document.getElementById(id);
  const datasets = allDatasets.filter(({ data }) => data.some((value) => value != null));
  const values = datasets.flatMap(({ data }) => data).filter((value) => value != null);
  if (values.length < (type === "bar" ? 2 : 1)) {
    const grid = figure.parentElement;
    figure.remove();
    if (grid.childElementCount === 0) grid.closest("section").remove();
    return;
  }
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", figure.querySelector("figcaption").firstChild.data.trim());
  figure.append(Object.assign(element("div", canvas), { className: "plot" }));
  new Chart(canvas, { type, data: { labels, datasets }, options });
  figure.dataset.series = datasets.length;
}

// Charts

function drawPauses() {
  const pauses = byGeneration("pauses");
  draw("pauses", "scatter", pauses, {
    scales: { x: timeAxis(), y: durationAxis("Pause (ms)", extent(pauses, ["y"])) },
  });

  const elapsed = byGeneration("elapsed");
  const ends = extent(elapsed, ["x", "y"]);
  const diagonal = series({ name: "All pause", colour: "#aab1bc" }, ends.map((x) => ({ x, y: x })),
    { ...line, pointStyle: "line" });
  draw("elapsed", "scatter", [...elapsed, diagonal], {
    scales: { x: durationAxis("Pause (ms)", ends), y: durationAxis("Elapsed (ms)", ends) },
  });

  const percentiles = recordings.map((each) => series(each, each.percentiles.map(
    ([percent, y]) => ({ x: percent === 100 ? "longest" : `${percent}%`, y }))));
  draw("percentiles", "line", percentiles, {
    scales: { y: durationAxis("Pause (ms)", extent(percentiles, ["y"])) },
  });
}

function drawCpu() {
  draw("cpu", "scatter", recordings.map((each) => series(each, points(each.cpu), {
    ...line, label: cpuLabel(each), borderWidth: 2, pointRadius: each.cpu.length === 1 ? 3 : 0,
    borderDash: each.summary.gc_cpu_is_estimate ? [6, 4] : [],
  })), { scales: { x: timeAxis(), y: axis("CPU time (ms)") } });

  const known = recordings.filter(({ summary }) =>
    summary.collections > 0 && summary.gc_cpu_ms_per_gb != null);
  draw("cpu-per-gb", "bar", [{
    data: known.map(({ summary }) => summary.gc_cpu_ms_per_gb),
    backgroundColor: known.map(({ colour }) => colour),
  }], {
    labels: known.map(cpuLabel),
    indexAxis: "y",
    plugins: { legend: { display: false } },
    scales: { x: axis("CPU time (ms per GB)") },
  });
}

function drawHeap() {
  draw("heap", "scatter", recordings.flatMap((each) => [
    series(each, points(each.live), { ...oldMarks(each), showLine: true, label: `${each.name} live` }),
    series(each, points(each.heap), line),
  ]), { scales: { x: timeAxis(), y: axis("MiB") } });
  draw("stalls", "scatter", recordings.map((each) => series(each, points(each.stalls))), {
    scales: { x: timeAxis(), y: axis("Stall (ms)") },
  });
  draw("numa", "bar", recordings.map((each) => series(each, each.numa)), {
    labels: ["Stayed on its node", "Copied by a thread on its node"],
    scales: { y: axis("% of relocated bytes", { max: 100 }) },
  });
}

function drawAllocationByType() {
  const everyType = recordings.flatMap(({ types }) => types).sort((a, b) => b.mib - a.mib);
  const labels = [...new Set(everyType.map(({ name }) => name))].slice(0, 8);
  const shortened = (name) => name.length > 32 ? `${name.slice(0, 12)}…${name.slice(-19)}` : name;
  draw("types", "bar", recordings.map((each) => series(each,
    labels.map((label) => each.types.find(({ name }) => name === label)?.mib))), {
    labels,
    indexAxis: "y",
    scales: { x: axis("MiB"), y: { ticks: { callback: (index) => shortened(labels[index]) } } },
  });
}

function drawAllocationBySize() {
  const everySize = recordings.flatMap(({ sizes }) => sizes).sort((a, b) => a.size - b.size);
  const labels = [...new Set(everySize.map(({ name }) => name))];
  const side = (each, stack, where, backgroundColor) => series(each,
    labels.map((label) => each.sizes.find(({ name }) => name === label)?.[where] || null),
    { label: `${each.name} ${where}`, stack, backgroundColor, borderWidth: 1 });
  draw("sizes", "bar", recordings.flatMap((each, index) => [
    side(each, `${index}`, "inside", each.colour),
    side(each, `${index}`, "outside", translucent(each.colour)),
  ]), {
    labels,
    scales: { x: axis("Object size, up to", { stacked: true }), y: axis("MiB", { stacked: true }) },
  });
}

function drawFlameGraphs() {
  const withStacks = recordings.filter(({ flames }) => flames.length > 0);
  document.getElementById("allocation").prepend(...withStacks.map(flameGraph));
}

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: "#3b4453" });
Object.assign(Chart.defaults.plugins.legend.labels, { usePointStyle: true, boxHeight: 7 });
Chart.defaults.datasets.bar.maxBarThickness = 48;
Chart.overrides.scatter.plugins = {
  tooltip: {
    callbacks: {
      title: ([first]) => first?.dataset.label,
      label: ({ parsed }) => `(${parsed.x.toLocaleString("en")}, ${parsed.y.toLocaleString("en")})`,
    },
  },
};

document.getElementById("summaries").append(...recordings.map(summaryCard));
drawPauses();
drawCpu();
drawHeap();
drawFlameGraphs();
drawAllocationByType();
drawAllocationBySize();
document.body.dataset.state = "drawn";
