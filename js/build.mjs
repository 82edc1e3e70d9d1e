// Bundles the views into the Python package, with the licences of all the code that goes into them.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

const STATIC = "../splitlight_widgets/static";
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

/** List the folders of the packages that have code in one output of esbuild. */
function packagesIn(output) {
  const folders = new Set();
  for (const [path, { bytesInOutput }] of Object.entries(output.inputs)) {
    const folder = path.match(PACKAGE_FOLDER);
    if (folder && bytesInOutput > 0) folders.add(folder[0]);
  }
  return [...folders];
}

/** Read a package's licence. One that has none must not be shipped, so it stops the build. */
async function licenceOf(folder) {
  const names = (await readdir(folder)).filter((name) => LICENCE_FILE.test(name)).sort();
  if (!names.length) throw new Error(`${folder} is bundled, but has no licence file.`);
  const texts = await Promise.all(names.map((name) => readFile(join(folder, name), "utf8")));
  return texts.join("\n\n").trim();
}

/** Write out each licence once, under the names and versions of the packages that share it. */
async function notices(folders) {
  const packagesByLicence = new Map();
  for (const folder of [...folders].sort()) {
    const { name, version } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
    const licence = await licenceOf(folder);
    const sharing = packagesByLicence.get(licence) ?? [];
    packagesByLicence.set(licence, new Set([...sharing, `${name}@${version}`]));
  }
  const sections = ["The following third-party software is bundled, under these licences."];
  for (const [licence, packages] of packagesByLicence) {
    sections.push(`${[...packages].join("\n")}\n\n${licence}`);
  }
  return `${sections.join(`\n\n${"=".repeat(79)}\n\n`)}\n`;
}

const { metafile } = await build({
  entryPoints: ["src/views.tsx", "src/loader.ts", "src/runtime.ts", "src/saved-chart.ts"],
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  outdir: STATIC,
});

// Bundles are copied into saved notebooks and HTML files, so each also ends with its own notices.
const bundled = new Set();
for (const [path, output] of Object.entries(metafile.outputs)) {
  const folders = packagesIn(output);
  if (!folders.length) continue;
  await writeFile(path, `/*!\n${await notices(folders)}*/\n`, { flag: "a" });
  for (const folder of folders) bundled.add(folder);
}
await writeFile(join(STATIC, "THIRD_PARTY_NOTICES.txt"), await notices(bundled));
