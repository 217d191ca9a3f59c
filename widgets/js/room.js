// The full-window mode. A popover lies above all of the page, which a notebook's cell cannot.

export function watchRoom({ root }) {
  function fill(on) {
    if (on) {
      root.parentElement.style.minHeight = `${root.offsetHeight}px`; // the notebook stays as it is
      root.popover = "manual";
      root.showPopover();
    } else {
      root.parentElement.style.minHeight = "";
      root.popover = null;
    }
  }

  root.addEventListener("click", ({ target }) => {
    if (target.closest(".dn-fill")) fill(!root.popover);
  });
  root.addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key === "Escape" && root.popover && !defaultPrevented) fill(false);
  });
}
