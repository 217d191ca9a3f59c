// What can be written at the cursor. `words` comes from the kernel's layer registry.
import { snippetCompletion, startCompletion } from "@codemirror/autocomplete";

const RELATIVE = ["0.5x", "1x", "2x", "4x"];

export function complete(context, words) {
  const { doc } = context.state;
  const before = doc.sliceString(0, context.pos);
  const word = context.matchBefore(/(<|\[)?[^\s<>[\]|()]*/);
  if (/#[^\n]*$/.test(before) || !(word.text || context.explicit)) return null;
  const keys = keysInReach(before.slice(0, word.from), words);
  const rules = Object.keys(words.rules).map((name) => ({ label: `<${name}>` }));

  if (word.text.startsWith("<")) {
    const closed = doc.sliceString(context.pos, context.pos + 1) === ">";
    return { from: word.from, to: context.pos + Number(closed), options: rules };
  }
  if (word.text.startsWith("[")) {
    const blocks = keys
      .filter((key) => !key.options.length)
      .map(({ name, type, summary }) =>
        snippetCompletion(`[${name},${type},1,\${low},\${high}]`, { label: `[${name}`, displayLabel: `[${name},…]`, detail: summary }),
      );
    return { from: word.from, options: blocks };
  }
  const kinds = Object.entries(words.kinds)
    .filter(([, kind]) => kind.offered)
    .map(([label, kind]) => ({ label, detail: kind.summary }));
  if (word.text.includes(":")) {
    const name = word.text.split(":")[0];
    const key = keys.find((one) => one.name === name);
    const values = key?.relative
      ? RELATIVE.map((value) => ({ label: `${name}:${value}`, detail: "times the input's channels" }))
      : key?.options.map((value) => ({ label: `${name}:${value}` }));
    return { from: word.from, options: values ?? kinds.filter(({ label }) => label.startsWith(`${name}:`)) };
  }
  const names = keys.map(({ name, summary }) => ({ label: `${name}:`, detail: summary, apply: thenValues, boost: 2 }));
  const joins = Object.entries(words.joins).map(([label, detail]) =>
    snippetCompletion(`${label} (\${})${label === "block" ? "" : " (${layer:identity})"}`, { label, detail }),
  );
  return { from: word.from, options: [...names, ...kinds, ...joins, ...rules.map((rule) => ({ ...rule, boost: -2 }))] };
}

function thenValues(view, { label }, from, to) {
  view.dispatch({ changes: { from, to, insert: label }, selection: { anchor: from + label.length } });
  startCompletion(view);
}

// The keys of the layer that this alternative has opened, or of those that use this rule.
function keysInReach(before, words) {
  const alternative = before.split(/::=|[|()]/).at(-1);
  const opened = alternative.match(/(layer|learning):\S+/g)?.at(-1);
  const rule = [...before.matchAll(/<\s*([^<>\s]+)\s*>\s*::=/g)].at(-1)?.[1];
  const users = Object.hasOwn(words.rules, rule) ? words.rules[rule] : [];
  const kinds = words.kinds[opened] ? [opened] : users.length ? users : Object.keys(words.kinds);
  const keys = kinds.flatMap((kind) => words.kinds[kind].keys);
  return [...new Map(keys.map((key) => [key.name, key])).values()];
}
