/* node check-css.js FILE...: checks style sheets against the CSS grammar that css-tree knows. */
/* eslint-env node */
const css = require("css-tree");
const fs = require("fs");

/**
 * Variables are replaced by their values first, so that what uses them is checked too.
 * @param {string} file
 * @returns {string[]}
 */
function faultsOf(file) {
  const faults = [];
  const text = fs.readFileSync(file, "utf8");
  const sheet = css.parse(text, {
    positions: true,
    onParseError: (error) => faults.push(`${file}:${error.line}: ${error.message}`),
  });
  const declarations = css.findAll(sheet, (node) => node.type === "Declaration");
  const values = new Map(declarations.map((node) => [node.property, css.generate(node.value)]));
  for (const { property, value, loc } of declarations) {
    const where = `${file}:${loc.start.line}: ${property}`;
    if (property.startsWith("--")) {
      if (!text.includes(`var(${property})`)) {
        faults.push(`${where} is never used`);
      }
      continue;
    }
    const plain = css.generate(value).replace(/var\((.*?)\)/g, (_, name) => ` ${values.get(name)}`);
    const { error } = css.lexer.matchProperty(property, plain);
    if (error) {
      faults.push(`${where}: ${error.message}`);
    }
  }
  return faults;
}

for (const fault of process.argv.slice(2).flatMap(faultsOf)) {
  console.error(fault);
  process.exitCode = 1;
}
