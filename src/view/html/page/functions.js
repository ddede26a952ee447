// The table of functions. Costs come first, and latencies, which take a pass over all calls, when they are ready.
/* global heading, health, state, provider, Asker, address, search, selection, CostView, functionLinks, openView, latencyTable,
   latencyFigure, histogram, LATENCY_TITLES, byId, make, button, muted, records, count, counted, percent, cost, sentence, change,
   changeText, changeClass, bar, dimmed */
/* exported FunctionsView */
const PAGE_ROWS = 200;

// A column has a key for the address, a title, the value that it sorts by, and its cell.
function costColumns(whole) {
  const plain = (key, title, value) => ({key, title, value, cell: row => make('td', {}, cost(value(row)))});
  const share = (key, title) => ({
    key: `${key}Share`,
    title,
    value: row => row[key],
    cell: row => bar(make('td', {}, percent(row[key], whole)), row[key] / whole),
  });
  const growth = (title, before, after) => ({
    key: `${before}Change`,
    title,
    value: row => Math.abs(change(row[before], row[after])),
    cell: row => make('td', {className: changeClass(change(row[before], row[after]))}, changeText(row[before], row[after])),
  });
  if (!state.isDiff)
    return [plain('self', 'Self', row => row.self), share('self', 'Self %'), plain('total', 'Total', row => row.total),
      share('total', 'Total %')];
  return [growth('Self change', 'self', 'selfAfter'), plain('self', 'Self before', row => row.self),
    plain('selfAfter', 'Self after', row => row.selfAfter * heading.scale), growth('Total change', 'total', 'after'),
    plain('total', 'Total before', row => row.total), plain('after', 'Total after', row => row.after * heading.scale)];
}

const NAME_COLUMNS = [{
  key: 'name',
  title: 'Function',
  isText: true,
  value: row => row.name.text,
  cell: row => make('td', {className: 'name', title: row.name.full}, row.name.text),
}, {
  key: 'binary',
  title: 'Binary',
  isText: true,
  value: row => row.name.image,
  cell: row => make('td', {className: 'binary muted', title: row.name.image}, row.name.image),
}];

function latencyNotes(latencies) {
  if (state.isDiff) return ['Changes sort by their size.'];
  if (!latencies) return ['Measuring the calls…'];
  if (latencies.absent) return [`No latencies: ${sentence(latencies.absent)}`];
  return [
    'Latencies are of whole calls.',
    latencies.incomplete ? `${count(latencies.incomplete)} with an unseen end are left out.` : '',
    latencies.overGaps ? `${count(latencies.overGaps)} span a gap.` : '',
    !latencies.isTime ? 'The trace has no clock, so they are in items: instructions and events.'
      : health.isEmulated ? 'Times are the emulator’s, not a CPU’s.' : '',
  ];
}

const functionKey = name => name.image ? `${name.exact}@${name.image}` : name.exact;

class FunctionsView extends CostView {
  constructor(section) {
    super(section, 'functions');
    this.latencyAsker = new Asker();
    this.keys = {
      ArrowUp: () => this.stepMatch(-1),
      ArrowDown: () => this.stepMatch(1),
      Enter: () => this.chosen && openView('flame', {name: this.chosen.name}),
      Escape: () => this.choose(null),
    };
    byId('more').onclick = () => this.addRows(PAGE_ROWS);
  }

  load(answer) {
    this.rows = records(answer.rows, state.isDiff ? ['name', 'total', 'after', 'self', 'selfAfter'] : ['name', 'total', 'self']);
    for (const row of this.rows) row.name = answer.names[row.name];
    this.latencies = this.listedAs = null;
  }

  leave() {
    super.leave();
    this.stopMeasuring();
  }

  fetch(chosen) {
    this.stopMeasuring();
    return super.fetch(chosen);
  }

  stopMeasuring() {
    this.latencyAsker.stop();
    this.isMeasuring = false;
  }

  async measure() {
    const chosen = selection.get();
    this.isMeasuring = true;
    const latencies = !provider.isLive && 'tid' in chosen ? {absent: 'this file holds them only for all threads together'}
      : await this.latencyAsker.ask('latencies', chosen).catch(error => ({absent: error.message.replace(/\.$/, '')}));
    const byName = latencies.absent ? new Map() : latencyTable(latencies);
    for (const row of this.rows) row.latency = byName.get(row.name);
    Object.assign(this, {latencies, isMeasuring: false, listedAs: null});
    this.show({});
  }

  columns() {
    const {latencies, answer} = this;
    return [...NAME_COLUMNS, ...costColumns((answer.totals || heading.totals)[0]),
      ...Object.entries(latencies && !latencies.absent ? LATENCY_TITLES : {}).map(([key, title]) => ({
        key,
        title,
        value: row => row.latency ? row.latency[key] : -1,
        cell: row => make('td', {className: key}, latencyFigure(latencies, row.latency, key)),
      }))];
  }

  // The address has a column's key, after a minus if its usual order is reversed.
  list() {
    const columns = this.shownColumns = this.columns(), order = address.get('sort') || '';
    const sorted = columns.find(({key}) => key === order.replace(/^-/, '')) || columns[2];
    const isReversed = order === `-${sorted.key}`, direction = Boolean(sorted.isText) === isReversed ? -1 : 1;
    byId('function-head').replaceChildren(...columns.map(column => {
      const sort = () => address.go({sort: (column === sorted && !isReversed ? '-' : '') + column.key});
      const head = make('th', {className: column.key}, button(column.title, sort, {className: 'plain'}));
      if (column === sorted) head.setAttribute('aria-sort', direction > 0 ? 'ascending' : 'descending');
      return head;
    }));
    for (const row of this.rows) Object.assign(row, {order: sorted.value(row), element: null});
    this.listed = this.rows.filter(row => !dimmed(row.name))
      .sort((a, b) => direction * ((a.order > b.order) - (a.order < b.order)));
    byId('function-rows').replaceChildren();
    this.addRows(PAGE_ROWS);
    const leftOut = this.answer.count - this.rows.length;
    byId('functions-note').textContent = [
      search.isOn ? `${this.listed.length ? counted(this.listed.length, 'match', 'matches') : 'No match'}.` : '',
      'A total counts a recursion once.',
      leftOut > 0 ? `${count(leftOut)} functions below ${cost(this.answer.threshold)} are left out.` : '',
      ...latencyNotes(this.latencies),
    ].join(' ').trim();
  }

  addRows(more) {
    const body = byId('function-rows'), end = Math.min(body.children.length + more, this.listed.length);
    for (const row of this.listed.slice(body.children.length, end))
      row.element = body.appendChild(make('tr', {onclick: () => this.choose(row)},
        this.shownColumns.map(column => column.cell(row))));
    byId('more').hidden = end === this.listed.length;
    byId('more').textContent = `Show more (${count(this.listed.length - end)} left)`;
  }

  show({name}) {
    const listedAs = JSON.stringify([address.get('sort'), search.text]);
    const wanted = name ? functionKey(name) : address.get('function');
    if (listedAs !== this.listedAs) this.list();
    this.listedAs = listedAs;
    if (name) address.amend({function: wanted});
    this.showChosen(this.rows.find(row => functionKey(row.name) === wanted), wanted);
    if (!state.isDiff && !this.latencies && !this.isMeasuring) this.measure();
  }

  stepMatch(direction) {
    const row = this.listed[Math.max(this.listed.indexOf(this.chosen) + direction, 0)];
    if (row) this.choose(row);
  }

  choose(row) {
    address.amend({function: row && functionKey(row.name)});
    this.showChosen(row);
  }

  // A chosen function's row is brought into sight unless that would take thousands more.
  showChosen(row, wanted) {
    const panel = byId('function-panel'), place = this.listed.indexOf(row);
    if (this.chosen && this.chosen.element) this.chosen.element.classList.remove('chosen');
    this.chosen = row;
    panel.hidden = !row && !wanted;
    panel.replaceChildren(...row ? this.describe(row) : [muted('The chosen function is not among these.')]);
    if (place >= 0 && !row.element && place < byId('function-rows').children.length + 5 * PAGE_ROWS)
      this.addRows(place + PAGE_ROWS - byId('function-rows').children.length);
    if (!row || !row.element) return;
    row.element.classList.add('chosen');
    row.element.scrollIntoView({block: 'nearest'});
  }

  describe({name, latency}) {
    const {latencies} = this, title = [make('b', {}, name.full), muted(name.image), make('span', {className: 'end'},
      functionLinks(name, ['flame', 'tree', 'source']), button('×', () => this.choose(null), {title: 'Close (Esc)'}))];
    if (!latencies || latencies.absent) return title;
    if (!latency)
      return [...title, make('p', {className: 'durations muted'}, 'No call of it was seen from its entry to its exit.')];
    const figures = make('dl', {}, Object.entries(LATENCY_TITLES).map(([key, label]) =>
      make('div', {}, make('dt', {}, label), make('dd', {className: `${key}-figure`}, latencyFigure(latencies, latency, key)))));
    return [...title, make('div', {className: 'durations'}, figures, latency.bars ? histogram(latencies, latency)
      : muted('This file has histograms only for the costliest functions; tracefold view has them all.'))];
  }
}
