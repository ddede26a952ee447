// Checks style sheets against the CSS specifications, with css-tree: node tests/lint_css.js FILE...
/* eslint-env node */
const css = require('css-tree');
const fs = require('fs');

for (const path of process.argv.slice(2)) {
  const text = fs.readFileSync(path, 'utf8');
  const complain = (line, message) => {
    console.error(`${path}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const sheet = css.parse(text, {positions: true, onParseError: error => complain(error.line, error.message)});
  css.walk(sheet, node => {
    if (node.type !== 'Declaration' || node.property.startsWith('--')) return;
    // A value with a variable in it cannot be matched, but its property can.
    const error = css.generate(node.value).includes('var(') ? css.lexer.checkPropertyName(node.property)
      : css.lexer.matchDeclaration(node).error;
    if (error) complain(node.loc.start.line, error.message);
  });
}
