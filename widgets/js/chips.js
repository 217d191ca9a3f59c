// The run's evidence in the text: a small label after each choice that is clearly better or worse.
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";

class Chip extends WidgetType {
  constructor(chip) {
    super();
    this.chip = chip;
  }

  eq(other) {
    return JSON.stringify(other.chip) === JSON.stringify(this.chip);
  }

  toDOM() {
    const { text, verdict, args } = this.chip;
    const element = Object.assign(document.createElement("span"), { className: "dn-finding", textContent: text, title: "Click for details" });
    Object.assign(element.dataset, { verdict, action: "editor.point", args: JSON.stringify(args) });
    return element;
  }
}

const replaceChips = StateEffect.define();

export const chips = StateField.define({
  create: () => Decoration.none,
  update: (old, { changes, effects }) => effects.find((one) => one.is(replaceChips))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

// `placed` has each chip with its offset in the text.
export function setChips(placed) {
  const ranges = placed.map(([at, chip]) => Decoration.widget({ widget: new Chip(chip), side: 1 }).range(at));
  return { effects: replaceChips.of(Decoration.set(ranges, true)) };
}
