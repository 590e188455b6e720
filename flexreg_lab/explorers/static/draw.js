// Draws the frames that encoding.py makes. Every number is worked out in Python.

const CYCLE = ["blue", "vermilion", "green", "purple", "orange", "sky"];
const FONT = 13; // The size of text in a panel's own units.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function unpack(steps) {
  let total = 0;
  return steps.map((step) => (step === null ? NaN : (total += step)));
}

function outline(xs, ys) {
  let pen = "M";
  return xs.map((x, i) => {
    const gap = Number.isNaN(x + ys[i]);
    const move = gap ? "" : `${pen}${x.toFixed(1)},${ys[i].toFixed(1)}`;
    pen = gap ? "M" : "L";
    return move;
  }).join("");
}

// Each shape is a function of the mark, its positions in pixels, and its sizes and colours if any.
const SHAPES = {
  path: (mark, xs, ys) => [svg("path", { d: outline(xs, ys), fill: "none" })],
  area: (mark, xs, ys) => [svg("path", { d: outline(xs, ys) })],
  rug: (mark, xs, ys) =>
    [svg("path", { d: xs.filter(Number.isFinite).map((x) => `M${x},${ys[0]}v-9`).join("") })],
  text: (mark, [x], [y]) => [svg("text", { x, y, dy: "0.35em", stroke: "none" }, mark.words)],
  dots: (mark, xs, ys, sizes, colours) => xs.flatMap((cx, i) => {
    if (Number.isNaN(cx + ys[i] + sizes[i])) return [];
    const paint = colours ? { fill: colours[i] ?? "none", stroke: "var(--ink)", "stroke-width": 0.6 }
      : mark.hollow ? { fill: "none" } : { stroke: "none" };
    return svg("circle", { cx, cy: ys[i], r: sizes[i] / 10, ...paint });
  }),
  image(mark, [x0, x1], [y0, y1], sizes, colours) {
    const [width, height] = [mark.columns, colours.length / mark.columns];
    const canvas = html("canvas", { width, height });
    const brush = canvas.getContext("2d");
    colours.forEach((colour, i) => {
      brush.fillStyle = colour ?? "transparent";
      brush.fillRect(i % width, Math.floor(i / width), 1, 1);
    });
    const transform = `matrix(${(x1 - x0) / width} 0 0 ${(y1 - y0) / height} ${x0} ${y0})`;
    return [svg("image", { href: canvas.toDataURL(), width, height, transform })];
  },
};

function styled(mark, copy, shapes) {
  const colour = `var(--${mark.colour === "cycle" ? CYCLE[copy % CYCLE.length] : mark.colour})`;
  const [width, opacity] = [mark.width ?? 1.5, mark.opacity ?? 1];
  const group = svg("g", {
    fill: colour, stroke: colour, "fill-opacity": opacity, "stroke-width": width,
    "stroke-opacity": mark.shape === "area" ? 1 : opacity,
    "stroke-dasharray": mark.dashed ? `${2 * width + 2} ${width + 2}` : "none",
  });
  shapes.forEach((shape) => group.append(shape));
  return group;
}

function legendEntry(mark, scales) {
  if (mark.cmap) {
    const style = `background: linear-gradient(to right, ${scales[mark.cmap]})`;
    const bar = html("span", { class: "explorer-scale", style });
    return html("span", {}, `${mark.label}: ${mark.limits[0]}`, bar, mark.limits[1]);
  }
  const [xs, ys] = { dots: [[11], [6]], rug: [[11], [11]], area: [[1, 1, 21, 21], [1, 11, 11, 1]] }[
    mark.shape] ?? [[0, 22], [6, 6]];
  const sample = styled(mark, 0, SHAPES[mark.shape](mark, xs, ys, [35]));
  return html("span", {}, svg("svg", { viewBox: "0 0 22 12" }, sample), mark.label);
}

function drawAxes(panel, { data, frame }, width, height) {
  // Full-width panels share a margin, so that their x axes line up.
  const aligned = panel.half ? [panel] : frame.panels.filter((other) => !other.half);
  const longest = Math.max(3, ...aligned.flatMap(({ yticks }) => yticks.map(([, name]) => name.length)));
  let [left, top] = [26 + 8.5 * longest, 8];
  let [across, down] = [width - left - 16, height - top - 42];
  if (panel.aspect) {
    const fitted = Math.min(across, down / panel.aspect);
    left += (across - fitted) / 2;
    [across, down] = [fitted, fitted * panel.aspect];
  }
  const toX = (place) => (place / data.resolution) * across;
  const toY = (place) => (1 - place / data.resolution) * down;
  const array = (index) => (index === undefined ? undefined : unpack(data.arrays[index]));

  const marks = panel.marks.flatMap((mark) => {
    const [xs, sizes] = [array(mark.x).map(toX), array(mark.sizes)];
    const colours = array(mark.shades)?.map((shade) => data.scales[mark.cmap][shade]);
    return mark.ys.map((ys, copy) =>
      styled(mark, copy, SHAPES[mark.shape](mark, xs, array(ys).map(toY), sizes, colours)));
  });
  const rules = `M0,0V${down}H${across}`
    + panel.xticks.map(([place]) => `M${toX(place)},${down}v4`).join("")
    + panel.yticks.map(([place]) => `M0,${toY(place)}h-4`).join("");
  const room = across / Math.max(...panel.xticks.map(([, name]) => 7.5 * name.length + 4));
  const every = Math.ceil((panel.xticks.length - 1) / room) || 1;

  return svg("svg", { viewBox: `${-left} ${-top} ${width} ${height}`, "font-size": FONT },
    svg("svg", { width: across, height: down, class: "explorer-marks" }, ...marks),
    svg("path", { d: rules, fill: "none", stroke: "currentColor" }),
    ...panel.xticks.filter((_, i) => i % every === 0).map(([place, name]) =>
      svg("text", { x: toX(place), y: down + 18 }, name)),
    ...panel.yticks.map(([place, name]) =>
      svg("text", { x: -7, y: toY(place) + 4, "text-anchor": "end" }, name)),
    svg("text", { x: across / 2, y: down + 36 }, panel.xlabel),
    svg("text", { transform: `translate(${-13 - 8.5 * longest} ${down / 2}) rotate(-90)` },
      panel.ylabel));
}

// Fills `root` with a picture and its readouts, and returns the function that shows a frame.
function mountExplorer(root, alt) {
  const picture = html("div", { class: "explorer-picture", role: "img", "aria-label": alt });
  const readouts = html("div", { class: "explorer-readouts", "aria-live": "polite" });
  const enlarge = html("button", { type: "button", class: "explorer-enlarge" }, "Full screen");
  enlarge.hidden = !document.fullscreenEnabled;
  root.append(picture, html("div", { class: "explorer-footer" }, readouts, enlarge));
  let current;

  // Panels are drawn at the size they are shown, so that their text stays legible on a phone.
  function paint() {
    const zoom = parseFloat(getComputedStyle(picture).fontSize) / FONT;
    picture.querySelectorAll(".explorer-axes").forEach((box, i) => {
      const [width, height] = [box.clientWidth / zoom, box.clientHeight / zoom];
      if (width > 100) box.replaceChildren(drawAxes(current.frame.panels[i], current, width, height));
    });
  }
  new ResizeObserver(paint).observe(picture);

  function show(data, index) {
    const frame = data.frames[index];
    current = { data, frame };
    picture.replaceChildren(...frame.panels.map((panel) =>
      html("div", { class: `explorer-panel${panel.half ? " half" : ""}`, style: `--height: ${panel.height}` },
        html("div", { class: "explorer-legend" },
          ...(panel.title ? [html("strong", {}, panel.title)] : []),
          ...panel.marks.filter((mark) => mark.label).map((mark) => legendEntry(mark, data.scales))),
        html("div", { class: "explorer-axes" }))));
    const paired = (i) => frame.panels[i]?.half;
    let second = false;
    picture.style.setProperty("--rows", frame.panels.flatMap((panel, i) => {
      second = !second && paired(i) && paired(i - 1);
      return second ? [] : `${panel.height}fr`;
    }).join(" "));
    readouts.replaceChildren(...frame.readouts.map(([name, value]) =>
      html("span", {}, `${name}: `, html("strong", {}, value))));
    paint();
  }
  return { show, enlarge };
}

function enableFullScreen(button, target) {
  button.onclick = () =>
    document.fullscreenElement ? document.exitFullscreen() : target().requestFullscreen();
  document.addEventListener("fullscreenchange", () => {
    button.textContent = document.fullscreenElement ? "Leave full screen" : "Full screen";
  });
}
