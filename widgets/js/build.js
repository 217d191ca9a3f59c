// Bundles the sources into ../static. The results are committed, so users need no Node.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

await build({
  entryPoints: ["view.js", "editor.js", "view.css"],
  outdir: "../static",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox115", "safari16.4"],
  banner: { js: "// Built from widgets/js by `npm run build`. Licences: widgets/static/LICENSES.txt" },
});

// The bundled packages ask that their licences travel with them.
const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
const notices = Object.keys(packages)
  .filter((path) => path && !packages[path].dev)
  .map((path) => {
    const file = readdirSync(path).find((name) => /^licen[sc]e/i.test(name));
    return `${path.replace("node_modules/", "")}\n\n${readFileSync(`${path}/${file}`, "utf8").trim()}\n`;
  });
writeFileSync("../static/LICENSES.txt", notices.join("\n\n"));
