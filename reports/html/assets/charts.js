/* A cursor that reads values off a chart, moved by the pointer or the arrow keys. */
/* global element, shape, takeTitle */

/**
 * @param {SVGSVGElement} plot
 * @returns {void}
 */
function addCursor(plot) {
  const figure = plot.parentElement;
  const group = plot.querySelector(".strips");
  if (!figure || !group) {
    return;
  }
  const strips = Array.from(group.querySelectorAll("rect"));
  const texts = strips.map(takeTitle);
  const line = shape("line", { y2: strips[0].getAttribute("height") || "0" });
  const dot = shape("circle", { r: "3.5" });
  const cursor = shape("g", { class: "cursor", display: "none" });
  const tip = element("output", { className: "tip", hidden: true });
  cursor.append(line, dot);
  group.after(cursor);
  figure.append(tip);
  let current = strips.length - 1;

  /** @type {(index: number) => void} */
  const show = (index) => {
    current = Math.max(0, Math.min(index, strips.length - 1));
    const [x, y] = (strips[current].dataset.at || "").split(" ");
    line.setAttribute("x1", `${x}%`);
    line.setAttribute("x2", `${x}%`);
    dot.setAttribute("cx", `${x}%`);
    dot.setAttribute("cy", y);
    cursor.removeAttribute("display");
    tip.textContent = texts[current];
    tip.hidden = false;
    const outer = figure.getBoundingClientRect();
    const inner = plot.getBoundingClientRect();
    const at = inner.left - outer.left + (inner.width * Number(x)) / 100;
    tip.style.left = `${Math.max(0, Number(x) > 45 ? at - tip.offsetWidth - 10 : at + 10)}px`;
    tip.style.top = `${inner.top - outer.top + 10}px`;
  };
  /** @type {() => void} */
  const hide = () => {
    cursor.setAttribute("display", "none");
    tip.hidden = true;
  };

  strips.forEach((strip, index) => strip.addEventListener("pointerenter", () => show(index)));
  plot.tabIndex = 0;
  plot.addEventListener("pointerleave", hide);
  plot.addEventListener("focus", () => show(current));
  plot.addEventListener("blur", hide);
  plot.addEventListener("keydown", (event) => {
    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity };
    const target = moves[event.key];
    if (target !== undefined) {
      event.preventDefault();
      show(target);
    }
  });
}

for (const plot of document.querySelectorAll(".plot")) {
  addCursor(/** @type {SVGSVGElement} */ (plot));
}
