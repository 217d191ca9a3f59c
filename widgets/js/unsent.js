// Typed text that the kernel has not yet confirmed. The browser keeps it through a reload.

const PREFIX = "denser-unsent";

// An edit is { folder, key, text, author, typed }: see Editor.write in panels/editor.py.
export const nameOf = ({ folder, key, author }) => [PREFIX, folder, key, author].join(":");

export function keep(edit) {
  withStorage((storage) => storage.setItem(nameOf(edit), JSON.stringify(edit)));
}

// Unless more has been typed since.
export function forget(edit) {
  withStorage((storage) => {
    const kept = JSON.parse(storage.getItem(nameOf(edit)));
    if (kept?.typed.count <= edit.typed.count) storage.removeItem(nameOf(edit));
  });
}

// What earlier editors of this folder left, the oldest first.
export function leftIn(folder) {
  const left = withStorage((storage) =>
    Object.keys(storage)
      .filter((name) => name.startsWith(`${PREFIX}:${folder}:`))
      .map((name) => JSON.parse(storage.getItem(name))),
  );
  return (left ?? []).sort((one, other) => one.typed.count - other.typed.count);
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // The browser forbids storage, or it is full. The text still goes to the kernel.
  }
}
