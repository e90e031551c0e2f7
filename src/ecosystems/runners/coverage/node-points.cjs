// @ts-check
// Finds the wanted files' lines in a script as V8 has it: as written, wrapped by a runner, or compiled with a source map.
const { readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { dirname, join, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

/** A place in a script, and what to record once it has run. @typedef {{ offset: number, record: string }} Point */

/** @param {string} name */
const linesOf = (name) => readFileSync(join(__dirname, name), "utf8").split("\n").filter(Boolean);
const [root] = linesOf("root");
const wanted = linesOf("wanted").map((path) => join(root, path));
const { parse } = JSON;
/** Istanbul adds counters, and an `else` to each `if`. They are mapped to the statement before them. */
const NOT_THE_SOURCES = /\/\/# sourceMappingURL=.*|\belse\b|\bcov_\w+\(\)[\w.[\]]*/g;

/** @param {string} url */
const pathOf = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url.replace(/\?.*/, ""));

/** @param {string} text */
function eachLine(text) {
  let start = 0;
  return text.split("\n").map((line) => {
    start += line.length + 1;
    return { line, start: start - line.length - 1 };
  });
}

/** @param {number} place @param {string} source @returns {Point[] | null} Null when the script is not the file's own text. */
function asWritten(place, source) {
  const text = readFileSync(wanted[place], "utf8").replace(/^\uFEFF/, "");
  const lines = eachLine(text);
  // Node strips types by turning them into spaces.
  const given = source.split("\n");
  const isStripped =
    /\.[cm]?ts$/.test(wanted[place]) && lines.every(({ line }, at) => line.length === given[at]?.length);
  const shift = isStripped ? 0 : source.indexOf(text.replace(/^#!.*/, "")) - (/^#!.*/.exec(text)?.[0].length ?? 0);
  if (shift < 0) return null;
  return lines.flatMap(({ line, start }, at) =>
    /\S/.test(line) ? { offset: shift + start + line.search(/\S/), record: `${place} ${at + 1}` } : [],
  );
}

/** @param {string} script @param {string} mapUrl @param {() => string} readSource @returns {Point[]} */
function throughMap(script, mapUrl, readSource) {
  const [, inline] = /^data:[^,]*;base64,(.*)/.exec(mapUrl) || [];
  const file = inline ? script : resolve(dirname(script), pathOf(decodeURI(mapUrl)));
  const payload = parse((inline ? Buffer.from(inline, "base64") : readFileSync(file)).toString());
  /** @type {Map<string, number>} */
  const places = new Map();
  for (const name of payload.sources) {
    // Bundlers name a source from the project's root, behind a scheme of their own.
    const fromRoot = join(root, String(name).replace(/^\w+:\/\/[^/]*/, ""));
    const own = resolve(dirname(file), pathOf(payload.sourceRoot || ""), pathOf(String(name)));
    const place = wanted.findIndex((path) => path === own || (path === fromRoot && /^(\/|\w+:)/.test(name)));
    if (place >= 0) places.set(name, place);
  }
  if (places.size === 0) return [];

  const map = new SourceMap(payload);
  return eachLine(readSource()).flatMap(({ line, start }, at) => {
    let column = -1;
    const code = line.replace(NOT_THE_SOURCES, (text) => " ".repeat(text.length));
    return [...code.matchAll(/\w+/g)].flatMap(({ index }) => {
      const entry = map.findEntry(at, index);
      // A mapping stands for the first word after it. Any further ones may be the compiler's own.
      if (!("originalLine" in entry) || entry.generatedLine !== at || entry.generatedColumn === column) return [];
      column = entry.generatedColumn;
      // A comment after a statement lies in the code around it, which may have run.
      if (/\/[/*]/.test(line.slice(column, index))) return [];
      const place = places.get(entry.originalSource);
      return place === undefined ? [] : { offset: start + index, record: `${place} ${entry.originalLine + 1}` };
    });
  });
}

/** @param {string} url @param {string | undefined} mapUrl @param {() => string} readSource @returns {Point[]} */
function pointsOf(url, mapUrl, readSource) {
  try {
    const script = pathOf(url);
    if (!script.startsWith(`${root}/`) || script.slice(root.length).includes("/node_modules/")) return [];
    const own = wanted.includes(script) ? asWritten(wanted.indexOf(script), readSource()) : null;
    return own || (mapUrl ? throughMap(script, mapUrl, readSource) : []);
  } catch {
    // A missing or broken source map must not fail the tests. Its lines go unseen, which is found out later.
    return [];
  }
}

module.exports = { pointsOf, wanted };
