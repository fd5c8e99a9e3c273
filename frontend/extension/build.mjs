import { copyFileSync } from "node:fs";
import { buildSync } from "esbuild";

const folder = "../clkit/jupyter/labextension/static";
const borrowed = [
  "@codemirror/language",
  "@codemirror/state",
  "@codemirror/view",
  "@jupyterlab/cells",
  "@jupyterlab/coreutils",
  "@jupyterlab/notebook",
  "@jupyterlab/rendermime",
  "@jupyterlab/services",
  "@lumino/widgets",
];

buildSync({
  entryPoints: ["extension/container.ts"],
  outfile: `${folder}/bundle.js`,
  bundle: true,
  minify: true,
  target: "es2022",
  loader: { ".css": "text" },
  format: "cjs",
  external: borrowed,
  define: { BORROWED_NAMES: JSON.stringify(borrowed) },
  banner: { js: "(() => { const borrowed = {}, require = (name) => borrowed[name];" },
  footer: { js: "})();" },
});
// The one library in the bundle is CodeMirror's mode for C.
copyFileSync("node_modules/@codemirror/legacy-modes/LICENSE", `${folder}/LICENSE.codemirror.txt`);
