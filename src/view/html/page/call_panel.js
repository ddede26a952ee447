// The panel of the chosen call: steps to others, its stack, its source lines, its instructions, and why it was slow.
/* global provider, heading, address, Asker, byId, make, button, muted, bar, records, printable, count, counted, ticks, sentence,
   commandText, commandBox, callColour, callText, pointText */
/* exported CallPanel, CALL_STEPS, callFacts, lineText */
const UNSEEN_ENTRY = 1, UNSEEN_EXIT = 2, INSTRUCTIONS_OF_PAGE = 200;
const CALL_STEPS = [
  {way: 'caller', key: 'ArrowUp', text: '↑ Caller', lack: 'It has no caller.'},
  {way: 'callee', key: 'ArrowDown', text: '↓ Callee', lack: 'It has no callee.'},
  {way: 'previous', key: 'ArrowLeft', text: '←', title: 'The call before it at its depth', lack: 'It is the first at its depth.'},
  {way: 'next', key: 'ArrowRight', text: '→', title: 'The call after it at its depth', lack: 'It is the last at its depth.'},
  {way: 'previousCall', key: '[', text: '‹', title: 'Its function’s previous call', lack: 'It is the first of them.'},
  {way: 'nextCall', key: ']', text: '›', title: 'Its function’s next call', lack: 'It is the last of them.'},
];

function callFacts(axis, {length, unseen}, start) {
  const ends = [unseen & UNSEEN_ENTRY && 'entry', unseen & UNSEEN_EXIT && 'exit'].filter(Boolean);
  return make('span', {}, `${ticks(axis, length)} `, muted(`at ${start}`, ends.length && `; ${ends.join(' and ')} not seen`));
}

const threadWords = tid => tid < 0 ? [] : ['--tid', tid];
const idWords = ({tid, id, ids}) => [...threadWords(tid), '--from', id, '--to', id + Math.max(ids - 1, 0)];
const fileName = path => printable(path).split('/').pop();
const lineText = ({path, line} = {}) => line ? `${fileName(path)}:${line}` : '';
const panelNote = text => make('p', {className: 'note'}, text);

class CallPanel {
  constructor(view) {
    this.view = view;
    this.element = byId('call');
    this.body = byId('call-pane');
    this.asker = new Asker();
    byId('call-close').onclick = () => view.choice.choose(null);
    byId('call-steps').append(...CALL_STEPS.map(({way, key, text, title = ''}) =>
      button(text, () => view.choice.step(way), {id: `step-${way}`, title: key.length > 1 ? title : `${title}: ${key}`})));
    byId('step-previousCall').before(muted('Its calls'));
    // The panel may open under the first half of a double click.
    this.element.addEventListener('click', event => {
      if (event.detail !== 2 || this.hasBeenClicked) return;
      event.stopPropagation();
      view.fitChosen();
    }, true);
    this.element.addEventListener('click', () => { this.hasBeenClicked = true; });
  }

  panes() {
    const ofItems = this.view.axis.hasItems ? {source: 'Source', instructions: 'Instructions'} : {};
    return {stack: 'Stack', ...ofItems, explain: 'Explain'};
  }

  open(pane) {
    address.amend({pane: pane === 'stack' ? null : pane});
    this.show(this.found);
  }

  say(text) {
    byId('call-message').textContent = text;
  }

  // `found` is {call, stack, source}, of which the stack may be yet to come; or null, which closes the panel.
  show(found) {
    const panes = this.panes(), pane = Object.keys(panes).find(id => id === address.get('pane')) || 'stack';
    const isSame = found && this.found && found.call === this.found.call && pane === this.pane;
    if (this.element.hidden) this.hasBeenClicked = false;
    Object.assign(this, {found, pane});
    this.element.hidden = !found;
    if (!isSame) this.asker.stop();
    if (!found) return;
    this.element.classList.toggle('wide', pane === 'explain' && provider.isLive);
    this.showHead(found);
    if (!byId('call-tabs').children.length)
      for (const id of Object.keys(panes)) byId('call-tabs').append(button(panes[id], () => this.open(id), {id: `pane-${id}`}));
    for (const tab of byId('call-tabs').children) tab.setAttribute('aria-pressed', tab.id === `pane-${pane}`);
    if (pane === 'stack') this.showStack(found);
    if (isSame) return;
    if (pane === 'source') this.showSource(found.call);
    if (pane === 'instructions') this.showInstructions(found.call);
    if (pane === 'explain') this.showExplanation(found.call);
  }

  showHead({call, source}) {
    const {axis} = this.view, {name, tid, id, ids} = call;
    const command = axis.hasItems ? commandText('dump', ...idWords(call), '-f', '-a') : commandText('calls', ...idWords(call));
    byId('call-name').replaceChildren(this.swatch(name), callText(call));
    byId('call-name').title = name.full;
    const facts = (...parts) => muted(parts.filter(Boolean).join(' · '));
    byId('call-facts').replaceChildren(facts(name.image, lineText(source)),
      callFacts(axis, call, pointText(axis, call.start, Math.max(call.length / 10, 1))),
      facts(tid >= 0 && `thread ${tid}`, axis.isTime && `id ${count(id)}`,
        axis.hasItems && axis.isTime && ids && counted(ids, 'item')));
    byId('call-command').replaceChildren(commandBox(command));
    this.say(call.isLeftOut ? 'This call is too short for this file, and so may its nearest callers be.' : '');
  }

  swatch(name) {
    const element = make('i', {className: 'swatch'});
    element.style.background = callColour(name).css;
    return element;
  }

  fill(...children) {
    this.body.replaceChildren(...children.filter(Boolean));
    this.body.removeAttribute('aria-busy');
    this.body.scrollTop = 0;
  }

  // The answer; or nothing, with the reason in the pane.
  async ask(question, parameters, ...more) {
    this.body.setAttribute('aria-busy', true);
    const answer = await this.asker.ask(question, parameters).catch(error => ({absent: error.message}));
    if (!answer.absent) return answer;
    return this.fill(panelNote(`Nothing to show: ${sentence(answer.absent)}`), ...more);
  }

  showStack({call, stack}) {
    if (!stack) return this.body.setAttribute('aria-busy', true);
    const hidden = stack.length ? stack[0].depth : 0;
    const frame = other => {
      const parts = [this.swatch(other.name), make('span', {}, callText(other)), muted(ticks(this.view.axis, other.length))];
      const element = button(parts, () => this.view.choice.visit(other), {title: other.name.full});
      element.setAttribute('aria-current', other === call);
      return element;
    };
    return this.fill(make('div', {className: 'frames'}, [...stack, call].reverse().map(frame)),
      hidden && panelNote(`And ${counted(hidden, 'more caller')}. Choose the last one to go on.`));
  }

  // For a pane that only the server can fill.
  offer(what, command) {
    this.fill(panelNote(`This file does not hold ${what}. This command shows them:`), commandBox(command));
  }

  async showSource(call) {
    const {tid, id, ids, depth} = call;
    if (!provider.isLive) return this.offer('the lines of one call', commandText('view', ...idWords(call)));
    if (!ids) return this.fill(panelNote('It has no instructions of its own on one thread.'));
    const answer = await this.ask('lines', {tid, id, depth, axis: this.view.axis.parameter});
    if (!answer) return undefined;
    if (!answer.files.length) return this.fill(panelNote('None of its instructions has a line. Build with -g to have them.'));
    this.fill(...answer.files.map(file => this.listing(file)));
    const hottest = this.body.querySelector('.hottest');
    this.body.scrollTop = hottest ? hottest.offsetTop - this.body.clientHeight / 2 : 0;
    return undefined;
  }

  // Indents are halved, as the panel is narrow.
  listing({path, absent, lines, text = []}) {
    const costs = new Map(), texts = new Map(records(text, ['number', 'text']).map(line => [line.number, line.text]));
    for (const {number, cost} of records(lines, ['number', 'cost', 'name'])) costs.set(number, (costs.get(number) || 0) + cost);
    const most = [...costs.values()].reduce((a, b) => Math.max(a, b), 1);
    const numbers = [...new Set([...costs.keys(), ...texts.keys()])].sort((a, b) => a - b);
    const rows = numbers.map((number, at) => {
      const cost = costs.get(number) || 0, isAfterSkip = numbers[at - 1] < number - 1;
      const className = `${cost === most ? 'hottest' : cost ? '' : 'muted'} ${isAfterSkip ? 'skip' : ''}`;
      return make('tr', {className}, bar(make('td', {}, cost && count(cost)), cost / most),
        make('td', {className: 'muted'}, String(number)),
        make('td', {className: 'text'}, printable(texts.get(number) || '').replace(/^( +)\1/, '$1')));
    });
    const title = `${fileName(path)}${absent ? ` is not shown: ${sentence(absent)}` : ': instructions by line'}`;
    return make('table', {}, make('caption', {title: printable(path)}, title), make('tbody', {}, rows));
  }

  // A page starts at `first`. By default it is the one with the instruction that was clicked, or else the first.
  async showInstructions(call, first) {
    const {tid, id, ids} = call, marked = this.view.markedId, end = id + ids, size = INSTRUCTIONS_OF_PAGE;
    const pageOf = wanted => id + Math.floor((wanted - id) / size) * size;
    if (!provider.isLive) return this.offer('instructions', commandText('dump', ...idWords(call), '-f', '-a'));
    if (!ids) return this.fill(panelNote('It has no instructions of its own on one thread.'));
    if (first === undefined) first = marked >= id && marked < end ? pageOf(marked) : id;
    const last = Math.min(first + size, end), answer = await this.ask('instructions', {tid, id: first, count: last - first});
    if (!answer) return undefined;
    const turn = (text, title, to) =>
      button(text, () => this.showInstructions(call, to), {title, disabled: to === first || to < id || to >= end});
    const pages = make('div', {className: 'pages'}, turn('«', 'First page', id), turn('‹', 'Previous page', first - size),
      muted(`${count(first - id + 1)} to ${count(last - id)} of ${count(ids)}`), turn('›', 'Next page', first + size),
      turn('»', 'Last page', pageOf(end - 1)));
    this.fill(ids > size && pages, make('table', {}, make('tbody', {}, this.instructionRows(answer))));
    const row = this.body.querySelector('.marked');
    this.body.scrollTop = row ? row.offsetTop - this.body.clientHeight / 2 : 0;
    return undefined;
  }

  instructionRows({items, names}) {
    let last = {};
    return items.flatMap(item => {
      const name = names[item.name], place = lineText(item), isNewName = name !== last.name;
      const row = make('tr', {className: item.id === this.view.markedId ? 'item marked' : 'item'},
        make('td', {className: 'muted'}, String(item.id)), make('td', {className: 'muted'}, item.address),
        make('td', {className: item.isInstruction ? 'text' : 'text muted'}, printable(item.text.replace(/\t/g, ' '))));
      row.onclick = () => {
        for (const old of this.body.querySelectorAll('.marked')) old.classList.remove('marked');
        row.classList.add('marked');
        this.view.showItem(item);
      };
      if (!item.isInstruction || !isNewName && (place === last.place || !place)) return [row];
      last = {name, place};
      const title = isNewName ? [this.swatch(name), `${name.text} `] : [];
      return [make('tr', {}, make('td', {className: isNewName ? 'place new' : 'place', colSpan: 3}, title, muted(place))), row];
    });
  }

  async showExplanation({tid, id, name}) {
    const axis = this.view.axis.parameter, metric = axis ? ['--metric', 'instructions'] : [];
    const range = ['from', 'to'].flatMap(key => key in (heading.part || {}) ? [`--${key}`, heading.part[key]] : []);
    const words = ['--function', name.exact, ...threadWords(tid), '--id', id, ...range, ...metric];
    const command = commandBox(commandText('explain', ...words));
    if (!provider.isLive) return this.fill(panelNote('This compares the call with a typical one of its function:'), command);
    const answer = await this.ask('explain', {tid, id, function: name.exact, axis}, command);
    return answer && this.fill(make('pre', {}, answer.text.split('\n').map(printable).join('\n')), command);
  }
}
