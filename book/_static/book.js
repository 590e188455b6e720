// Nothing can be unfolded on paper, so answers are opened for printing and closed again after.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details.answer:not([open])");
  folded.forEach((answer) => (answer.open = true));
  addEventListener("afterprint", () => folded.forEach((answer) => (answer.open = false)), { once: true });
});
