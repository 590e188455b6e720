// In the book: every frame is in the page, and the controls pick one.

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function sliderRow({ label, names, start }, id, choose) {
  const input = html("input", { type: "range", id, min: 0, max: names.length - 1, value: start });
  const shown = html("span", { class: "explorer-value", "aria-hidden": true });
  const name = () => input.setAttribute("aria-valuetext", (shown.textContent = names[input.value]));
  input.oninput = () => { name(); choose(input.valueAsNumber); };
  name();
  return [html("label", { for: id }, label), input, shown];
}

function choiceRow({ label, names, start }, id, choose) {
  const buttons = names.map((name, position) => {
    const input = html("input", { type: "radio", name: id });
    input.checked = position === start;
    input.onchange = () => choose(position);
    return html("label", {}, input, name);
  });
  return [html("span", {}, label), html("div", { role: "radiogroup", "aria-label": label }, ...buttons)];
}

async function startExplorer(root, number) {
  const data = await inflate(root.dataset.frames);
  const positions = data.controls.map((control) => control.start);
  const update = () => show(data,
    data.controls.reduce((index, control, i) => index * control.names.length + positions[i], 0));
  const rows = data.controls.flatMap((control, i) =>
    (control.choice ? choiceRow : sliderRow)(control, `explorer-${number}-${i}`, (position) => {
      positions[i] = position;
      update();
    }));
  root.replaceChildren(html("div", { class: "explorer-controls" }, ...rows));
  const { show, enlarge } = mountExplorer(root, root.dataset.alt);
  enableFullScreen(enlarge, () => root);
  // The arrow keys belong to the controls here, and must not turn the book's page.
  root.addEventListener("keydown", (event) => event.stopPropagation());
  update();
}

document.addEventListener("DOMContentLoaded", () =>
  document.querySelectorAll(".explorer[data-frames]").forEach(startExplorer));
