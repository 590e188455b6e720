// In JupyterLab: the kernel sends a new frame whenever a control moves.

export default {
  render({ model, el }) {
    const problem = html("p", { class: "explorer-error", role: "alert" });
    const root = html("div", { class: "explorer" }, problem);
    el.append(root);
    const { show, enlarge } = mountExplorer(root, model.get("alt"));
    enableFullScreen(enlarge, () => el.closest(".widget-vbox")); // The controls come too.
    const update = () => {
      problem.textContent = model.get("error");
      show(model.get("encoded"), 0);
    };
    model.on("change:encoded", update);
    model.on("change:error", update);
    update();
  },
};
