// Charts and the family tree: name the individual under the pointer, and select it on a press.
import { boxOf, pointerOf } from "./room.js";

const REACH = 14; // pixels

export function watchPlots(view) {
  const { root } = view;
  const tip = Object.assign(document.createElement("div"), { className: "dn-tip", hidden: true });
  root.append(tip);
  let parsed = { name: null, points: [] };

  function individualAt(event) {
    const [{ target }, pointer] = [event, pointerOf(event)];
    const member = target.closest("[data-individual]");
    if (member) return { id: Number(member.dataset.individual), text: member.dataset.tip, stays: "stays" in member.dataset };
    const plot = target.closest("[data-points]");
    const name = plot?.dataset.points;
    if (!name) return null;
    if (parsed.name !== name) parsed = { name, points: JSON.parse(view.blobs[name]) };
    const { left, top } = boxOf(plot);
    let nearest = null;
    for (const [x, y, id, text] of parsed.points) {
      const distance = Math.hypot(left + x - pointer.x, top + y - pointer.y);
      if (distance < (nearest?.distance ?? REACH)) nearest = { id, text, distance };
    }
    return nearest;
  }

  root.addEventListener("pointermove", (event) => {
    const found = individualAt(event);
    tip.hidden = !found;
    root.classList.toggle("dn-pointing", Boolean(found));
    if (!found) return;
    const { left, top } = boxOf(root);
    tip.textContent = found.text;
    tip.style.translate = `${pointerOf(event).x - left + 10}px ${pointerOf(event).y - top - 26}px`;
  });
  root.addEventListener("pointerleave", () => (tip.hidden = true));
  root.addEventListener("pointerdown", (event) => {
    const found = individualAt(event);
    if (found) view.act("controls.select", found.id, Boolean(found.stays));
  });
}
