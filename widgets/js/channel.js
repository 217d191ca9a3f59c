// Talks to the kernel, one request at a time: the user's actions first, and else a poll.
import { download } from "./download.js";

const ACTED = "denser-acted"; // tells the page's other widgets to look again
const PATIENCE = 10_000; // after this long an answer may have been lost with a connection
const FIRST_PATIENCE = 2_000; // after this long without a first answer, anywidget may be dropping them
const ONLY_THE_LAST_COUNTS = ["evolve.rewind", "inspect.decode", "editor.paste"];

export class Channel {
  constructor(model, view) {
    Object.assign(this, { model, view, queue: [], count: 0, pending: null, visible: true });
    this.name = Math.random().toString(36).slice(2);
    this.receive = this.receive.bind(this);
    this.poll = this.poll.bind(this);
    model.on("msg:custom", this.receive);
    window.addEventListener(ACTED, this.poll);
    document.addEventListener("visibilitychange", this.poll);
    this.observers = [
      new ResizeObserver(this.poll),
      new IntersectionObserver((entries) => {
        this.visible = entries.at(-1).isIntersecting;
        this.poll();
      }),
    ];
    for (const observer of this.observers) observer.observe(view.root);
    this.next();
    this.rescue = setTimeout(() => this.listenDirectly(), FIRST_PATIENCE);
  }

  // anywidget gives a widget's script two seconds to load. On a busy machine it then reports "Failed
  // to initialize model", and drops every message from the kernel, although it still shows the widget.
  // So take the messages straight from the connection, and ask again. If the kernel is only busy,
  // this does no harm.
  async listenDirectly() {
    const model = await this.model.widget_manager.get_model(this.model.get("_comm_id"));
    model.comm?.on_msg(({ content: { data }, buffers }) => {
      if (data.method === "custom") model.trigger("msg:custom", data.content, buffers);
    });
    if (!this.view.page) this.next();
  }

  // Of two actions in a row on one `topic`, only the last counts. An action with `answered` must
  // be harmless to repeat: it is sent until the kernel answers, and then told whether it worked.
  act(action, args, { topic = ONLY_THE_LAST_COUNTS.includes(action) && action, answered } = {}) {
    if (topic && this.queue.at(-1)?.topic === topic) this.queue.pop();
    this.queue.push({ request: { action, args }, topic, answered });
    this.view.root.classList.add("dn-asking");
    if (!this.pending) this.next();
  }

  poll() {
    if (this.pending) this.stale = true;
    else if (this.visible && !document.hidden) this.next();
  }

  next() {
    clearTimeout(this.timer);
    if (this.closed) return;
    this.stale = false;
    this.asked = this.queue.shift();
    this.pending = { id: `${this.name}-${++this.count}`, ...this.view.describe(), ...this.asked?.request };
    this.send(this.pending);
    this.timer = setTimeout(() => {
      this.view.root.classList.add("dn-unanswered");
      this.pending = null;
      const { asked, queue } = this;
      if (asked?.answered && asked.topic !== queue[0]?.topic) queue.unshift(asked);
      this.queue.length ? this.next() : this.poll();
    }, PATIENCE);
  }

  send(request) {
    try {
      this.model.send(request);
    } catch {
      // The kernel is gone. No answer comes, and the widget then says so.
    }
  }

  receive(reply, buffers) {
    clearTimeout(this.rescue);
    // A large file may arrive after its request has been given up, and is still wanted.
    if (reply.download && reply.id.startsWith(`${this.name}-`)) download(reply.download, buffers);
    if (reply.id !== this.pending?.id) return; // for another view of this widget, or overtaken
    const request = this.pending;
    const { root } = this.view;
    clearTimeout(this.timer);
    this.asked?.answered?.(!reply.failed);
    this.view.show(reply, !this.queue.length, Boolean(request.action));
    root.classList.remove("dn-unanswered");
    root.classList.toggle("dn-asking", this.queue.length > 0);
    const { sizes, script } = this.view.describe();
    const more = this.stale || script || JSON.stringify(sizes) !== JSON.stringify(request.sizes);
    if (request.action) window.dispatchEvent(new Event(ACTED));
    this.pending = null;
    if (this.queue.length) this.next();
    else this.timer = setTimeout(this.poll, more ? 0 : reply.again);
  }

  close() {
    for (const { request } of this.queue) this.send(request); // the last keystrokes
    this.closed = true;
    clearTimeout(this.rescue);
    clearTimeout(this.timer);
    this.model.off("msg:custom", this.receive);
    window.removeEventListener(ACTED, this.poll);
    document.removeEventListener("visibilitychange", this.poll);
    for (const observer of this.observers) observer.disconnect();
  }
}
