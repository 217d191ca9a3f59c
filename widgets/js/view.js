// The browser's half of every widget. It shows the kernel's HTML and sends back what the user does.
import morphdom from "morphdom";
import { Channel } from "./channel.js";
import { drawGraphs, watchGraphs } from "./graph.js";
import { watchTerms } from "./help.js";
import { watchPlots } from "./plot.js";
import { boxOf, bringIntoSight, watchRoom } from "./room.js";

const FIELD = "input, select";

class View {
  constructor(model, root) {
    this.root = root;
    this.blobs = {};
    this.editor = null;
    this.channel = new Channel(model, this);
    this.listen();
    watchGraphs(this);
    watchPlots(this);
    watchRoom(this);
    watchTerms(this);
  }

  act(action, ...args) {
    this.channel.act(action, args);
  }

  listen() {
    const { root } = this;
    const send = (element, ...value) =>
      this.act(element.dataset.action, ...JSON.parse(element.dataset.args), ...value);

    root.addEventListener("click", ({ target, detail }) => {
      const element = target.closest("[data-action], [data-line], [data-command]");
      // The second half of a double click must not repeat such a button, nor hit what took its place.
      if (detail > 1 && this.once) return;
      this.once = element?.matches("[data-once]");
      if (!element || element.matches(`${FIELD}, textarea, [aria-disabled=true]`)) return;
      if (element.dataset.action) send(element);
      else if (element.dataset.line) this.editor?.goTo(Number(element.dataset.line));
      else this.editor?.undo();
    });
    root.addEventListener("input", ({ target }) => {
      if (target.matches("[type=range], textarea")) send(target, target.value);
      else if (target.matches(FIELD)) target.typing = true;
    });
    const commit = ({ target }) => {
      if (!target.typing) return;
      target.typing = false;
      if (target.dataset.action) send(target, target.type === "checkbox" ? target.checked : target.value);
    };
    root.addEventListener("change", commit);
    root.addEventListener("focusout", commit);
    root.addEventListener("keydown", (event) => {
      const { target, key } = event;
      const neighbour = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" }[key];
      if (key === "Enter") commit(event); // Chromium sends no `change` for a number field
      if (target.matches("[role=button]") && (key === "Enter" || key === " ")) {
        event.preventDefault();
        target.click();
      } else if (target.matches("[role=tab]") && target[neighbour]) {
        target[neighbour].focus();
        target[neighbour].click();
      }
    });
  }

  // What the kernel needs to know with every request.
  describe() {
    const sizes = {};
    for (const element of this.root.querySelectorAll("[data-size]")) {
      sizes[element.dataset.size] = [element.clientWidth, element.clientHeight];
    }
    const script = Boolean(this.root.querySelector("[data-editor]")) && !globalThis.denserEditor;
    return { sizes, script, have: Object.keys(this.blobs) };
  }

  // `settled`: the kernel has seen everything that the user did, so its fields are the truth.
  show(reply, settled, acted) {
    const known = { ...this.blobs, ...reply.blobs };
    this.blobs = Object.fromEntries(reply.keep.map((name) => [name, known[name]]));
    if (reply.script) {
      const url = URL.createObjectURL(new Blob([reply.script], { type: "text/javascript" }));
      globalThis.denserEditor ??= import(url);
    }
    if (!this.page) bringIntoSight(this.root);
    if (acted || reply.page !== this.page) {
      this.page = reply.page;
      this.morph(this.blobs[reply.page], settled, acted);
    }
    this.showEditor();
  }

  morph(html, settled, acted) {
    morphdom(this.root.firstElementChild, html.trim(), {
      onBeforeElUpdated(now, next) {
        if (now.matches("textarea")) return settled && now !== document.activeElement;
        if (!now.matches(FIELD)) return true;
        const inUse = now === document.activeElement && !acted && now.isEqualNode(next);
        return settled && !now.typing && !inUse;
      },
      onBeforeElChildrenUpdated: (now, next) =>
        !["blob", "editor"].some((name) => name in now.dataset && name in next.dataset) ||
        !now.filled,
    });
    for (const element of this.root.querySelectorAll("[data-blob]")) {
      if (element.filled !== element.dataset.blob || !element.firstChild) {
        element.filled = element.dataset.blob;
        element.innerHTML = this.blobs[element.dataset.blob] ?? "";
      }
    }
    drawGraphs(this.root);
    for (const list of this.root.querySelectorAll("[data-follow]")) {
      const lit = [...list.querySelectorAll(list.dataset.follow)];
      const signature = lit.map((element) => element.dataset.args).join();
      if (lit.length && signature !== list.followed) reveal(list, lit);
      list.followed = signature;
    }
  }

  async showEditor() {
    if (!this.root.querySelector("[data-editor]") || !globalThis.denserEditor) return;
    const { Editor } = await globalThis.denserEditor;
    const host = this.root.querySelector("[data-editor]");
    if (!host) return;
    this.editor ??= new Editor(this.channel);
    host.filled = true;
    this.editor.show(host, this.blobs[host.dataset.editor]);
  }
}

// Scroll a list, and nothing around it, unless one of these elements is in sight.
function reveal(list, elements) {
  const box = boxOf(list);
  const boxes = elements.map(boxOf);
  const heading = list.querySelector("thead")?.offsetHeight ?? 0; // it lies over the rows
  if (boxes.some(({ top, bottom }) => top >= box.top + heading && bottom <= box.bottom)) return;
  list.scrollTop += boxes[0].top - box.top - heading - box.height / 4;
}

export default {
  render({ model, el }) {
    const root = document.createElement("div");
    root.className = "dn";
    root.dataset.lmSuppressShortcuts = "true"; // or JupyterLab would take single keys as commands
    root.innerHTML = '<div class="dn-frame"><p class="dn-invitation">Waiting for the kernel…</p></div>';
    el.append(root);
    const view = new View(model, root);
    return () => view.channel.close();
  },
};
