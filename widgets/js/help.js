// Shows the definition of a glossary term while the pointer or the keyboard's focus is on it.
import { boxOf } from "./room.js";

const MARGIN = 8; // pixels between the definition and the edge of the widget

export function watchTerms({ root }) {
  const box = Object.assign(document.createElement("div"), { className: "dn-definition", role: "tooltip", hidden: true });
  root.append(box);

  function show({ target }) {
    const term = target.closest("[data-definition]");
    box.hidden = !term;
    if (!term) return;
    const heading = Object.assign(document.createElement("b"), { textContent: `${term.dataset.term}. ` });
    box.replaceChildren(heading, term.dataset.definition);

    const frame = boxOf(root);
    const word = boxOf(term);
    const left = Math.min(word.left - frame.left, frame.width - box.offsetWidth - MARGIN);
    const fitsBelow = word.bottom + box.offsetHeight + MARGIN < frame.bottom;
    const top = fitsBelow ? word.bottom + 4 : word.top - box.offsetHeight - 4;
    box.style.translate = `${Math.max(left, MARGIN) + root.scrollLeft}px ${top - frame.top}px`;
  }

  for (const event of ["pointerover", "focusin", "click"]) root.addEventListener(event, show);
  for (const event of ["pointerleave", "focusout"]) root.addEventListener(event, () => (box.hidden = true));
}
