// CodeMirror for grammars. It only colours the text: all checking is the kernel's.
import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory, undo } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { EditorState, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, runScopeHandlers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { chips, setChips } from "./chips.js";
import { complete } from "./completion.js";
import * as unsent from "./unsent.js";

const TOKENS = [
  [/^#.*/, "comment"],
  [/^<[^<>|]*>(?=\s*::=)/, "heading"],
  [/^<[^<>|]*>/, "variableName"],
  [/^(\[[^\]<|]*\]?|\*?\{[^}]*\})/, "number"],
  [/^(::=|\|)/, "operator"],
  [/^([()]|[a-z]+(?=\s*\())/, "keyword"],
  [/^[^\s<[|#()]+/, "string"],
];

const language = StreamLanguage.define({
  token(stream) {
    const found = TOKENS.find(([pattern]) => stream.match(pattern));
    if (!found) stream.next();
    return found?.[1] ?? null;
  },
  languageData: { commentTokens: { line: "#" } },
});

const colours = HighlightStyle.define([
  { tag: tags.comment, class: "dn-comment" },
  { tag: tags.heading, class: "dn-head" },
  { tag: tags.variableName, class: "dn-nonterminal" },
  { tag: tags.number, class: "dn-block" },
  { tag: tags.operator, class: "dn-muted" },
  { tag: tags.keyword, class: "dn-mark" },
  { tag: tags.string, class: "dn-terminal" },
]);

export class Editor {
  constructor(channel) {
    this.channel = channel;
    this.state = null; // the kernel's latest
    this.before = ""; // the last text on which this editor and the kernel agreed
    this.count = 0; // rises with each change
    this.waiting = new Map(); // for each document, the last edit that the kernel has not answered
    this.shut = new Map(); // each document has its own history, so Undo never brings in another
    this.extensions = [
      lineNumbers(),
      history(),
      language,
      chips,
      syntaxHighlighting(colours),
      autocompletion({ override: [(context) => complete(context, this.state.words)], icons: false }),
      keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap, ...lintKeymap]),
      keymap.of([{ key: "Mod-s", scope: "grammar-tab", run: () => this.save() }]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Grammar" }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        const own = transactions.some((one) => !one.annotation(Transaction.remote));
        if (docChanged && own) this.typed(state.doc.toString());
      }),
    ];
    this.view = new EditorView();
    // Ctrl+S works anywhere in the tab, such as in the field for the file's name.
    channel.view.root.addEventListener("keydown", (event) => {
      if (this.view.dom.isConnected && runScopeHandlers(this.view, event, "grammar-tab")) event.preventDefault();
    });
  }

  save() {
    // A file name that is still being typed must reach the kernel first.
    document.activeElement.dispatchEvent(new Event("change", { bubbles: true }));
    this.channel.act("editor.save", [], { topic: "editor.save" });
    return true;
  }

  typed(text) {
    const { folder, key, document } = this.state;
    this.count = Math.max(this.count + 1, Date.now()); // so the edits of two editors have an order
    const typed = { document, before: this.before, count: this.count };
    const edit = { folder, key, text, author: this.channel.name, typed };
    unsent.keep(edit);
    this.send(edit);
  }

  send(edit) {
    this.waiting.set(edit.key, edit);
    this.json = null; // the next answer counts, even if it is the same as the last
    this.channel.act("editor.write", [edit.text, edit.author, edit.typed], {
      topic: unsent.nameOf(edit),
      answered: (stored) => {
        if (stored) unsent.forget(edit);
        if (this.waiting.get(edit.key) === edit) this.waiting.delete(edit.key);
      },
    });
  }

  show(host, json) {
    const { view, state: last } = this;
    if (view.dom.parentNode !== host) host.replaceChildren(view.dom);
    if (json === this.json) return;
    const state = (this.state = JSON.parse(json));
    if (!last) for (const edit of unsent.leftIn(state.folder)) this.send(edit);

    // While the user types, this editor is ahead of the kernel, and keeps its own text.
    const ahead = this.waiting.get(state.key);
    const text = ahead?.text ?? state.text;
    this.before = ahead?.typed.before ?? state.text;
    this.json = ahead ? null : json;
    if (state.key !== last?.key) {
      if (last) this.shut.set(last.key, view.state);
      const savedAs = last && state.document.file && text === view.state.doc.toString();
      const fresh = () => EditorState.create({ doc: text, extensions: this.extensions });
      if (!savedAs) view.setState(this.shut.get(state.key) ?? fresh());
    }
    if (text !== view.state.doc.toString()) {
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert: text },
        annotations: [Transaction.remote.of(true), isolateHistory.of("full")],
      });
    }
    const { doc } = view.state;
    if (state.text !== doc.toString()) return;
    const diagnostics = state.diagnostics.map(([line, column, end, severity, message]) => ({
      from: offset(doc, line, column),
      to: offset(doc, line, end),
      severity: severity === "error" ? "error" : "info",
      message,
    }));
    view.dispatch(setDiagnostics(view.state, diagnostics));
    view.dispatch(setChips(state.chips.map((chip) => [offset(doc, chip.line, chip.column), chip])));
  }

  goTo(line) {
    const { doc } = this.view.state;
    const { from, to } = doc.line(Math.min(line, doc.lines));
    this.view.dispatch({ selection: { anchor: from, head: to }, scrollIntoView: true });
    this.view.focus();
  }

  undo() {
    undo(this.view);
  }
}

// Python counts characters from 1, and CodeMirror counts UTF-16 units from 0.
function offset(doc, number, column) {
  const line = doc.line(Math.min(number, doc.lines));
  return line.from + [...line.text].slice(0, column - 1).join("").length;
}
