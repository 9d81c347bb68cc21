// The flame graph of one recording. Its names reach the page only as text nodes and titles.
"use strict";

const flameRowPixels = 19;
const flameLetterPixels = 7;
const narrowestFlameShare = 0.001; // About a pixel. Zooming in shows what is narrower.

function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const step = Math.min(Math.floor(Math.log2(bytes) / 10), units.length - 1);
  return `${digits.format(bytes / 1024 ** step)} ${units[step]}`;
}

// A warm colour that follows from the name, so that a function looks the same wherever it is.
function frameColour(name) {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0);
  return `hsl(${14 + hash % 34} 90% ${70 + hash % 11}%)`;
}

// In a narrow box, a Java name would show nothing but its package.
function flameLabel(name, pixels) {
  const letters = pixels / flameLetterPixels;
  if (letters < 3) return "";
  return name.length <= letters ? name : name.replace(/^([a-z]\w*\.)+(?=[A-Z])/, "");
}

function flameGraph(recording) {
  const boxes = recording.flames.map(([name, kind, depth, start, bytes]) =>
    ({ name, kind, depth, start, bytes, end: start + bytes }));
  const [root] = boxes;
  const figure = document.getElementById("flame").content.firstElementChild.cloneNode(true);
  const [caption, plot, detail] = figure.querySelectorAll("span, .boxes, .note");

  const describe = ({ name, bytes }) =>
    `${name}: ${formatBytes(bytes)}, ${digits.format(100 * bytes / root.bytes)}%`;

  // The part of a box that lies over or under the one in focus, as shares of the graph's width.
  function place(box, focus) {
    const [left, right] = [Math.max(box.start, focus.start), Math.min(box.end, focus.end)];
    return { box, left: (left - focus.start) / focus.bytes, width: (right - left) / focus.bytes };
  }

  function button({ box, left, width }, focus, pixels) {
    const node = Object.assign(element("button", flameLabel(box.name, width * pixels)), {
      className: box.kind,
      title: describe(box),
      onclick: () => zoom(box).focus(),
    });
    node.onpointerenter = node.onfocus = () => detail.replaceChildren(node.title);
    node.classList.toggle("caller", box.depth < focus.depth);
    Object.assign(node.style, {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      bottom: `${box.depth * flameRowPixels}px`,
      height: `${flameRowPixels}px`,
      backgroundColor: box.kind === "frame" ? frameColour(box.name) : "",
    });
    return node;
  }

  // Stretches a box to the whole width, and returns its button.
  function zoom(focus) {
    const shown = boxes.map((box) => place(box, focus))
      .filter(({ width }) => width >= narrowestFlameShare);
    const pixels = document.body.clientWidth;
    plot.replaceChildren(...shown.map((placed) => button(placed, focus, pixels)));
    plot.style.height = `${(1 + Math.max(...shown.map(({ box }) => box.depth))) * flameRowPixels}px`;
    detail.replaceChildren(describe(focus));
    return plot.children[shown.findIndex(({ box }) => box === focus)];
  }

  caption.append(`Where ${recording.name} allocates`);
  zoom(root);
  return figure;
}
