// Source lines with their costs.
/* global provider, address, search, CostView, byId, make, button, muted, records, printable, count, percent, sentence */
/* exported SourceView */
const costliestLine = lines => lines.reduce((best, line) => best && best.cost >= line.cost ? best : line, null);

class SourceView extends CostView {
  constructor(section) {
    super(section, 'source');
  }

  load({files, names, metric, context, withLines, total, threshold}) {
    this.file = null;
    this.files = files.map(given => {
      const file = {...given, path: printable(given.path), lines: records(given.lines, ['number', 'cost', 'name'])};
      for (const line of file.lines) Object.assign(line, {file, name: names[line.name]});
      file.button = button([make('span', {className: file.absent ? 'muted' : ''}, file.path.split('/').pop()),
        muted(percent(file.cost, total))], () => address.go({file: file.path, line: null}), {title: file.path});
      return file;
    });
    this.lines = this.files.flatMap(file => file.lines);
    byId('files').replaceChildren(...this.files.map(file => file.button));
    byId('source-note').textContent = [
      `Self ${printable(metric)} by line; ${percent(withLines, total)} of them have a line.`,
      threshold > 1 ? `Lines below ${count(threshold)} are left out.` : '',
      provider.isLive ? `The lines that ran are shown with ${context} on each side, as the files are now.`
        : `This report contains source code: the lines that ran and ${context} on each side, from the files that the ` +
          'program’s DWARF names, as they were when the report was made.',
    ].join(' ');
  }

  show({name}) {
    const wanted = name && costliestLine(this.lines.filter(line => line.name === name));
    const matches = this.lines.filter(line => search.matches(line.name)), matched = new Set(matches.map(line => line.file));
    this.matches = matches.sort((a, b) => b.cost - a.cost);
    for (const file of this.files) file.button.hidden = search.isOn && !matched.has(file);
    if (wanted) address.amend({file: wanted.file.path, line: wanted.number});
    byId('source-missing').hidden = name ? Boolean(wanted) : !search.isOn || matches.length > 0;
    byId('source-missing').textContent = name ? `No line of ${name.text} is here. It needs -g, and a self cost.` : 'No match';
    const file = this.files.find(({path}) => path === address.get('file')) ||
      this.files.find(({absent}) => !absent) || this.files[0];
    if (file !== this.file) this.list(file);
    for (const line of file.lines) this.rows.get(line.number).classList.toggle('match', search.matches(line.name));
    const given = address.number('line');
    const row = this.choose(this.rows.has(given) ? given : (costliestLine(file.lines) || {}).number);
    if (row) row.scrollIntoView({block: 'center'});
  }

  // The costliest lines of the functions that match come first.
  stepMatch(direction) {
    const at = this.matches.findIndex(line => line.file === this.file && line.number === address.number('line'));
    const line = this.matches[at < 0 ? 0 : (at + direction + this.matches.length) % this.matches.length];
    if (!line) return;
    address.amend({file: line.file.path, line: line.number});
    this.show({});
  }

  choose(number) {
    if (this.chosen) this.chosen.classList.remove('chosen');
    this.chosen = this.rows.get(number);
    if (this.chosen) this.chosen.classList.add('chosen');
    return this.chosen;
  }

  row(number, text, spent, most) {
    const row = make('tr', {className: spent ? 'ran' : 'muted'}, make('td', {}, spent && count(spent)),
      make('td', {}, spent && percent(spent, this.answer.total)), make('td', {className: 'muted'}, String(number)),
      make('td', {className: 'text'}, printable(text)));
    if (spent) row.style.setProperty('--share', 0.04 + 0.5 * spent / most);
    row.onclick = () => {
      address.amend({file: this.file.path, line: number});
      this.choose(number);
    };
    return row;
  }

  list(file) {
    const costs = new Map(file.lines.map(line => [line.number, line.cost])), most = (costliestLine(file.lines) || {}).cost;
    const texts = new Map(records(file.text || [], ['number', 'text']).map(line => [line.number, line.text]));
    const numbers = [...new Set([...costs.keys(), ...texts.keys()])].sort((a, b) => a - b);
    const rows = numbers.map(number => this.row(number, texts.get(number) || '', costs.get(number), most));
    const title = file.absent ? `${file.path} is not included: ${sentence(file.absent)}` : file.path;
    rows.forEach((row, at) => row.classList.toggle('skip', !file.absent && numbers[at] > numbers[at - 1] + 1));
    this.file = file;
    this.rows = new Map(numbers.map((number, at) => [number, rows[at]]));
    for (const other of this.files) other.button.setAttribute('aria-current', other === file);
    file.button.scrollIntoView({block: 'nearest'});
    byId('listing').replaceChildren(make('table', {},
      make('thead', {}, make('tr', {}, [printable(this.answer.metric), 'share', 'line'].map(text => make('th', {}, text)),
        make('th', {className: 'text'}, title))), make('tbody', {}, rows)));
  }
}
