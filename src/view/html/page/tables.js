// The critical chains and the table of functions.
/* global data, isDiff, names, state, byId, make, records, count, percent, cost, ticks, sentence, change, changeText,
   changeClass, bar, dimmed */
/* exported ChainsView, FunctionsView */
const PAGE_ROWS = 200, SHORTEST_FOLDED_RUN = 4;

function nameButton(name, text = names[name].text) {
  const title = `${names[name].full}\n${names[name].image}\nClick to see it in the flame graph`;
  return make('button', {className: 'plain', title, onclick: () => state.open('flame', name)}, text);
}

class ChainsView {
  constructor() {
    const links = [null].concat(records(data.chains.links, ['caller', 'name', 'self']));
    this.chains = records(data.chains.ends, ['last', 'cost']);
    for (const chain of this.chains) {
      const runs = [];
      for (let link = links[chain.last]; link; link = links[link.caller]) {
        if (!runs.length || runs[runs.length - 1][0].name !== link.name) runs.push([]);
        runs[runs.length - 1].push(link);
      }
      chain.runs = runs.flatMap(run => run.length < SHORTEST_FOLDED_RUN ? run.map(link => [link]) : [run]).reverse();
    }
    byId('chains-note').textContent = `The call paths that cost more than ${data.chains.percent}% and have no callee ` +
      'that does. A chain’s figure is the self cost of all its frames, so chains that share callers overlap.';
  }

  word(run) {
    const self = run.reduce((sum, link) => sum + link.self, 0), whole = data.totals[0];
    const isHot = 100 * self > data.chains.percent * whole, name = run[0].name;
    const text = names[name].text + (run.length > 1 ? ` ×${run.length}` : '');
    const button = nameButton(name, isHot ? `${text} ${percent(self, whole)}` : text);
    button.classList.toggle('hot', isHot);
    return make('span', {}, button);
  }

  update() {
    const shown = this.chains.filter(chain => chain.runs.some(run => !dimmed(run[0].name)));
    byId('chain-list').replaceChildren(...shown.map(chain => make('li', {},
      bar(make('span', {}, percent(chain.cost, data.totals[0])), chain.cost / data.totals[0]),
      make('div', {className: 'links'}, chain.runs.map(run => this.word(run))))));
    if (!shown.length) byId('chain-list').append(make('li', {className: 'empty'}, 'No chain to show.'));
  }
}

// A column has a title, the value that it sorts by, and its cell.
function costColumns() {
  const plain = (title, value) => ({title, value, cell: row => make('td', {}, cost(value(row)))});
  const share = (title, key) => ({
    title,
    value: row => row[key],
    cell: row => bar(make('td', {}, percent(row[key], data.totals[0])), row[key] / data.totals[0]),
  });
  const growth = (title, before, after) => ({
    title,
    value: row => Math.abs(change(row[before], row[after])),
    cell: row => make('td', {className: changeClass(change(row[before], row[after]))},
      changeText(row[before], row[after])),
  });
  if (!isDiff)
    return [plain('Self', row => row.self), share('Self %', 'self'), plain('Total', row => row.total),
      share('Total %', 'total')];
  return [growth('Self change', 'self', 'selfAfter'), plain('Self before', row => row.self),
    plain('Self after', row => row.selfAfter * data.scale), growth('Total change', 'total', 'after'),
    plain('Total before', row => row.total), plain('Total after', row => row.after * data.scale)];
}

function latencyColumns() {
  const titles = ['Calls', 'Min', 'Median', 'p90', 'p99', 'Max'];
  const byName = new Map(records(data.latencies.rows, ['name', ...titles]).map(row => [row.name, row]));
  return titles.map(title => {
    const value = row => byName.has(row.name) ? byName.get(row.name)[title] : -1;
    const text = figure => figure < 0 ? '–' : title === 'Calls' ? count(figure) : ticks(data.latencies, figure);
    return {title, value, cell: row => make('td', {}, text(value(row)))};
  });
}

function functionsNote(rows) {
  const {functions, latencies, health} = data;
  const notes = ['A total counts a recursion once.'];
  if (rows.length < functions.count)
    notes.push(`${count(functions.count - rows.length)} functions below ${cost(functions.threshold)} are left out.`);
  if (isDiff) return notes.concat('Changes sort by their size.');
  if (latencies.absent) return notes.concat(`No latencies: ${sentence(latencies.absent)}`);
  notes.push(`Latencies are of whole calls; ${count(latencies.incomplete)} with an unseen end are left out.`);
  if (latencies.overGaps) notes.push(`${count(latencies.overGaps)} span a gap.`);
  if (!latencies.isTime) notes.push('The trace has no clock, so they are in items: instructions and events.');
  else if (health.isEmulated) notes.push('Times are the emulator’s, not a CPU’s.');
  return notes;
}

class FunctionsView {
  constructor() {
    this.rows = records(data.functions.rows,
      isDiff ? ['name', 'total', 'after', 'self', 'selfAfter'] : ['name', 'total', 'self']);
    this.columns = [{
      title: 'Function',
      isText: true,
      value: row => names[row.name].text,
      cell: row => make('td', {className: 'name'}, nameButton(row.name)),
    }, {
      title: 'Binary',
      isText: true,
      value: row => names[row.name].image,
      cell: row => make('td', {className: 'text muted'}, names[row.name].image),
    }, ...costColumns(), ...data.latencies.absent ? [] : latencyColumns()];
    for (const column of this.columns)
      column.head = byId('function-head').appendChild(make('th', {className: column.isText ? 'text' : ''},
        make('button', {className: 'plain', onclick: () => this.sort(column)}, column.title)));
    byId('more').onclick = () => this.addRows();
    byId('functions-note').textContent = functionsNote(this.rows).join(' ');
    this.sort(this.columns[2]);
  }

  sort(column) {
    this.direction = column === this.sorted ? -this.direction : column.isText ? 1 : -1;
    if (this.sorted) this.sorted.head.removeAttribute('aria-sort');
    this.sorted = column;
    column.head.setAttribute('aria-sort', this.direction > 0 ? 'ascending' : 'descending');
    for (const row of this.rows) row.key = column.value(row);
    this.rows.sort((a, b) => this.direction * ((a.key > b.key) - (a.key < b.key)));
    this.update();
  }

  update() {
    this.waiting = this.rows.filter(row => !dimmed(row.name));
    byId('function-rows').replaceChildren();
    this.addRows();
  }

  addRows() {
    for (const row of this.waiting.splice(0, PAGE_ROWS))
      byId('function-rows').append(make('tr', {}, this.columns.map(column => column.cell(row))));
    byId('more').hidden = !this.waiting.length;
    byId('more').textContent = `Show more (${count(this.waiting.length)} left)`;
  }
}
