// CodeMirror for grammars. It only colours the text: all checking is the kernel's.
import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory, undo } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { complete } from "./completion.js";

const TOKENS = [
  [/^#.*/, "comment"],
  [/^<[^<>|]*>(?=\s*::=)/, "heading"],
  [/^<[^<>|]*>/, "variableName"],
  [/^(\[[^\]<|]*\]?|\{[^}]*\})/, "number"],
  [/^(::=|\|)/, "operator"],
  [/^[^\s<[|#]+/, "string"],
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
  { tag: tags.string, class: "dn-terminal" },
]);

export class Editor {
  constructor(name, onChange) {
    this.name = name;
    this.state = null; // the kernel's latest
    this.view = new EditorView({
      extensions: [
        lineNumbers(),
        history(),
        language,
        syntaxHighlighting(colours),
        autocompletion({ override: [(context) => complete(context, this.state.words)], icons: false }),
        keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap, ...lintKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Grammar" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          const own = transactions.some((one) => !one.annotation(Transaction.remote));
          if (docChanged && own) onChange(state.doc.toString());
        }),
      ],
    });
  }

  show(host, json) {
    const { view, state: before } = this;
    if (view.dom.parentNode !== host) host.replaceChildren(view.dom);
    if (json === this.json) return;
    this.json = json;
    const state = (this.state = JSON.parse(json));

    // While the user types, this editor is ahead of the kernel, and keeps its own text.
    const anotherDraft = state.draft !== before?.draft;
    const news = anotherDraft || (state.revision !== before.revision && state.author !== this.name);
    if (news && state.text !== view.state.doc.toString()) {
      view.dispatch({
        changes: { from: 0, to: view.state.doc.length, insert: state.text },
        annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(!anotherDraft), isolateHistory.of("full")],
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
