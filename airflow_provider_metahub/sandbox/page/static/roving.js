// A long list of links is one stop for the Tab key, and the arrow keys move within it.

/** Makes one control in `container` its stop: the focused one, else the last one used, else `preferred` or the first. */
export function setTabStop(container, preferred) {
  const controls = controlsOf(container);
  const stop = controls.find((each) => each === document.activeElement) ??
    container.querySelector('[tabindex="0"]') ?? preferred ?? controls[0];
  for (const control of controls) {
    const index = control === stop ? "0" : "-1";
    if (control.getAttribute("tabindex") !== index) control.setAttribute("tabindex", index);
  }
}

export const controlsOf = (container) => [...container.querySelectorAll("a, button")];

/** `next(key, control)` gives the control to which a key leads, or nothing if it leads nowhere. */
export function moveWithKeys(container, next) {
  container.addEventListener("focusin", () => setTabStop(container));
  container.addEventListener("keydown", (event) => {
    const target = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) && next(event.key, event.target);
    if (!target) return;
    event.preventDefault();
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

export function nextInList(controls, key, control) {
  const index = controls.indexOf(control);
  return controls[{ ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: controls.length - 1 }[key]];
}
