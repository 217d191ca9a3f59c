// Hands a file from the kernel to the browser, which saves it like any other download.

const KEPT = 60_000; // milliseconds for which the browser may still be reading the file

export function download(name, buffers) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(buffers, { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEPT);
}
