// Charts and the family tree: name the individual under the pointer, and select it on a press.

const REACH = 14; // pixels

export function watchPlots(view) {
  const { root } = view;
  const tip = Object.assign(document.createElement("div"), { className: "dn-tip", hidden: true });
  root.append(tip);
  let parsed = { name: null, points: [] };

  function individualAt({ target, clientX, clientY }) {
    const member = target.closest("[data-individual]");
    if (member) return { id: Number(member.dataset.individual), text: member.dataset.tip };
    const plot = target.closest("[data-points]");
    const name = plot?.dataset.points;
    if (!name) return null;
    if (parsed.name !== name) parsed = { name, points: JSON.parse(view.blobs[name]) };
    const { left, top } = plot.getBoundingClientRect();
    let nearest = null;
    for (const [x, y, id, text] of parsed.points) {
      const distance = Math.hypot(left + x - clientX, top + y - clientY);
      if (distance < (nearest?.distance ?? REACH)) nearest = { id, text, distance };
    }
    return nearest;
  }

  root.addEventListener("pointermove", (event) => {
    const found = individualAt(event);
    tip.hidden = !found;
    root.classList.toggle("dn-pointing", Boolean(found));
    if (!found) return;
    const { left, top } = root.getBoundingClientRect();
    tip.textContent = found.text;
    tip.style.translate = `${event.clientX - left + 10}px ${event.clientY - top - 26}px`;
  });
  root.addEventListener("pointerleave", () => (tip.hidden = true));
  root.addEventListener("pointerdown", (event) => {
    const found = individualAt(event);
    if (found) view.act("controls.select", found.id);
  });
}
