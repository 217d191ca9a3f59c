// The room that a widget has: its place in the notebook, and the full-window mode.

// A new widget that is partly in sight scrolls wholly into sight, so that its status line can be read.
export function bringIntoSight(root) {
  const { top, bottom } = root.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) root.scrollIntoView({ block: "nearest" });
}

// A large full window magnifies the widget (see room.css), and the browser reports positions on the
// screen. `boxOf` and `pointerOf` convert them to the pixels in which the widget is laid out.
const magnification = (element) => Number(getComputedStyle(element).getPropertyValue("--dn-scale")) || 1;

export function boxOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  const scale = magnification(element);
  return new DOMRect(x / scale, y / scale, width / scale, height / scale);
}

export function pointerOf({ target, clientX, clientY }) {
  const scale = magnification(target);
  return { x: clientX / scale, y: clientY / scale };
}

// The full window is a popover, since that lies above the whole page, which a notebook's cell cannot.
export function watchRoom({ root }) {
  function enter() {
    root.parentElement.style.minHeight = `${root.offsetHeight}px`; // the notebook stays as it is
    root.popover = "manual";
    root.tabIndex = -1;
    root.showPopover();
    window.addEventListener("keydown", keepKeyInside, true);
  }

  function leave() {
    root.parentElement.style.minHeight = "";
    root.popover = null;
    root.removeAttribute("tabindex");
    window.removeEventListener("keydown", keepKeyInside, true);
  }

  // The focus can end up outside the widget: the notebook takes it, Tab moves it there, or a redraw
  // removes the element that had it. A key must then not reach the hidden notebook.
  function keepKeyInside(event) {
    if (!root.matches(":popover-open")) return leave(); // the cell's output has been cleared
    if (root.contains(event.target)) return;
    event.stopImmediatePropagation();
    root.focus({ preventScroll: true });
    if (event.key === "Escape") leave();
  }

  root.addEventListener("click", ({ target }) => {
    if (target.closest(".dn-fill")) root.popover ? leave() : enter();
  });
  root.addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key === "Escape" && root.popover && !defaultPrevented) leave();
  });
}
