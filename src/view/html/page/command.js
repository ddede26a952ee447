// Commands to copy, which open the same input in the same way as this page.
/* global heading, health, make, button, printable */
/* exported commandText, commandBox, costWords */

// One word for a shell. An answer holds a byte that is not UTF-8 as \xNN, which $'...' turns back.
function quoted(word) {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word && !/\\x[89a-f][\da-f]/.test(word)) return `'${word.replace(/'/g, '\'\\\'\'')}'`;
  return `$'${printable(word.replace(/'|\\(?!x[89a-f][\da-f])/g, '\\$&'))}'`;
}

// The options that make a command count what this page counts.
function costWords() {
  const {metric, event, countersApart} = heading.counting;
  return [...metric ? ['--metric', metric] : [], ...event ? ['--event', event] : [], ...countersApart ? ['--no-merge'] : []];
}

// For example, commandText('dump', '--from', 5) is "tracefold dump perf.data --binary a.out --from 5".
function commandText(command, ...words) {
  const path = health.path.replace(/^-(?=.)/, './-');
  const input = (heading.inputWords || []).filter(word => word !== '--inline' || !['dump', 'explain'].includes(command));
  return ['tracefold', command, path, ...input, ...words].map(word => quoted(String(word))).join(' ');
}

// The older way to copy needs no permission, and works in a page that is opened as a file.
function commandBox(text) {
  const code = make('code', {}, text), copy = button('Copy', () => {
    getSelection().selectAllChildren(code);
    copy.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl-C';
    setTimeout(() => { copy.textContent = 'Copy'; }, 1500);
  });
  return make('div', {className: 'command'}, code, copy);
}
