// Preloaded into a runtime wheel's executable, to copy out the files that are packed inside it.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

// The packed files keep no mode, so a program is known by how it starts: a shebang, ELF or Mach-O.
const PROGRAM_STARTS = ["2321", "7f454c46", "cffaedfe", "cafebabe"];

/**
 * Only the plainest calls of `fs` see the packed files, which rules out `fs.cpSync`.
 * @param {string} source
 * @param {string} target
 */
function copy(source, target) {
  if (fs.statSync(source).isDirectory()) {
    fs.mkdirSync(target, { recursive: true });
    for (const name of fs.readdirSync(source)) copy(path.join(source, name), path.join(target, name));
    return;
  }
  const content = fs.readFileSync(source);
  const start = content.toString("hex", 0, 4);
  const isProgram = PROGRAM_STARTS.some((prefix) => start.startsWith(prefix));
  fs.writeFileSync(target, content, { mode: isProgram ? 0o755 : 0o644 });
}

// The packed files are mounted after preloads have run.
process.on("exit", () => {
  try {
    /** @type {string} */
    const entry = Reflect.get(process, "pkg").entrypoint;
    const [root] = path.dirname(entry).split(`${path.sep}node_modules${path.sep}`);
    copy(root, String(process.env.DSHRIG_UNPACK_TO));
    const report = { entry: path.relative(root, entry), platform: `${process.platform}-${process.arch}` };
    fs.writeFileSync(String(process.env.DSHRIG_UNPACK_REPORT), JSON.stringify(report));
  } catch (error) {
    fs.writeSync(2, `UnpackError: ${String(error)}\n`);
  }
});
