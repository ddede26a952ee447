// Source lines with their costs.
/* global data, state, byId, make, records, printable, count, percent, sentence, dimmed */
/* exported SourceView, sourceButton */
const sourceFiles = (data.source.files || []).map(
  file => ({...file, path: printable(file.path), lines: records(file.lines, ['number', 'cost', 'name'])}));

// By name, the function's costliest line and its file.
const hottestLines = new Map();
for (const file of sourceFiles)
  for (const line of file.lines)
    if (!hottestLines.has(line.name) || hottestLines.get(line.name).line.cost < line.cost)
      hottestLines.set(line.name, {file, line});

function sourceButton(name) {
  return hottestLines.has(name) && make('button', {className: 'end', onclick: () => state.open('source', name)}, 'Source');
}

class SourceView {
  constructor() {
    const {metric, context, withLines, total, threshold} = data.source;
    for (const file of sourceFiles)
      file.button = byId('files').appendChild(make('button', {title: file.path, onclick: () => this.show(file)},
        make('span', {className: file.absent ? 'muted' : ''}, file.path.split('/').pop()),
        make('span', {className: 'muted'}, percent(file.cost, total))));
    byId('source-note').textContent = [
      `Self ${printable(metric)} by line; ${percent(withLines, total)} of them have a line.`,
      threshold > 1 ? `Lines below ${count(threshold)} are left out.` : '',
      `This report contains source code: the lines that ran and ${context} on each side, from the files that the`,
      'program’s DWARF names, as they were when the report was made.',
    ].join(' ');
  }

  update(name) {
    const place = hottestLines.get(name);
    for (const file of sourceFiles) file.button.hidden = file.lines.every(line => dimmed(line.name)) && !!state.matches;
    if (place) this.show(place.file, place.line);
    else if (!this.file) this.show(sourceFiles.find(file => !file.absent) || sourceFiles[0]);
  }

  row(number, text, line, most) {
    const row = make('tr', {className: line ? 'ran' : 'muted'}, make('td', {}, line && count(line.cost)),
      make('td', {}, line && percent(line.cost, data.source.total)), make('td', {className: 'muted'}, String(number)),
      make('td', {className: 'text'}, printable(text)));
    if (line) row.style.setProperty('--share', 0.04 + 0.5 * line.cost / most);
    return row;
  }

  show(file, chosen) {
    const hottest = file.lines.reduce((a, b) => b.cost > a.cost ? b : a, {cost: 0});
    const lines = new Map(file.lines.map(line => [line.number, line]));
    const texts = new Map(records(file.text || [], ['number', 'text']).map(line => [line.number, line.text]));
    const numbers = [...new Set([...lines.keys(), ...texts.keys()])].sort((a, b) => a - b);
    const rows = numbers.map(number => this.row(number, texts.get(number) || '', lines.get(number), hottest.cost));
    const heading = file.absent ? `${file.path} is not included: ${sentence(file.absent)}` : file.path;
    rows.forEach((row, at) => row.classList.toggle('skip', !file.absent && numbers[at] > numbers[at - 1] + 1));
    this.file = file;
    for (const other of sourceFiles) other.button.setAttribute('aria-current', other === file);
    byId('listing').replaceChildren(make('table', {},
      make('thead', {}, make('tr', {}, [printable(data.source.metric), 'share', 'line'].map(text => make('th', {}, text)),
        make('th', {className: 'text'}, heading))), make('tbody', {}, rows)));
    const row = rows[numbers.indexOf((chosen || hottest).number)];
    if (!row) return;
    row.classList.add('chosen');
    row.scrollIntoView({block: 'center'});
  }
}
