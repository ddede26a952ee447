// The thread and the range that the views of costs cover, and the chips and the thread chooser that show them.
/* global costWords, heading, health, provider, withoutBlanks, address, byId, make, button, muted, printable, count, percent,
   cost, ticks */
/* exported selection */
const SELECTION_KEYS = ['tid', 'from', 'to', 'fromId', 'toId'], LISTED_THREADS = 100;
const NO_RANGE = {from: null, to: null, fromId: null, toId: null};

function threadTitle(tid) {
  const {name} = [...heading.profileThreads || [], ...health.threads || []].find(thread => thread.tid === tid) || {};
  return name ? `${printable(name)} ${tid}` : `Thread ${tid}`;
}

// An input with no timeline has nanoseconds for its ticks.
async function axisClock() {
  const tracks = await provider.once('tracks');
  return tracks.absent ? {isTime: true, nsPerTick: 1} : tracks;
}

function chip(content, title, remove) {
  const cross = remove && button('×', remove, {className: 'remove', title});
  if (cross) cross.setAttribute('aria-label', title);
  return make('span', {className: remove ? 'chip set' : 'chip'}, content, cross);
}

const keyOf = parameters => SELECTION_KEYS.map(key => parameters[key]).join();

const selection = {
  warnings: new Map(), // For each selection, what answers about it have said beyond the recording's own warnings.

  // {tid, from, to, fromId, toId}, with only those that are set: the parameters of a question.
  get() {
    return Object.fromEntries(SELECTION_KEYS.map(key => [key, address.number(key)]).filter(([, value]) => value !== undefined));
  },

  // Replaces the whole selection, as one step. `more` are other keys of the address, such as the view.
  set(chosen, more) {
    address.go({tid: null, ...NO_RANGE, ...chosen, ...more});
  },

  hasRange() {
    return Object.keys(this.get()).some(key => key !== 'tid');
  },

  // Ids belong to one thread, so a range of them goes when the thread does.
  setThread(tid) {
    this.closeChooser();
    address.go({tid, ...tid === this.get().tid ? {} : {fromId: null, toId: null}});
  },

  async rangeText() {
    const {from, to, fromId, toId} = this.get();
    if (from === undefined && to === undefined) return `ids ${count(fromId || 0)} – ${toId === undefined ? 'end' : count(toId)}`;
    const clock = await axisClock(), first = from || 0, step = to === undefined ? 0 : Math.max((to - first) / 100, 1);
    return `${ticks(clock, first, step)} – ${to === undefined ? 'end' : ticks(clock, to, step)}`;
  },

  // The options that choose the same costs on a command line.
  async words() {
    const {tid, from, to, fromId, toId} = this.get(), clock = await axisClock();
    const point = (tick, id) =>
      tick === undefined ? id : clock.isTime ? `${Number((tick * (clock.nsPerTick || 1)).toFixed(3))}ns` : tick;
    const chosen = withoutBlanks({tid, from: point(from, fromId), to: point(to, toId)});
    const options = Object.entries({...heading.part, ...Object.fromEntries(chosen)});
    return [...costWords(), ...options.flatMap(([key, value]) => [`--${key}`, value])];
  },

  listThreads() {
    const wanted = byId('thread-filter').value.toLowerCase(), chosen = this.get().tid;
    const all = heading.profileThreads.filter(({tid, name}) => `${name} ${tid}`.toLowerCase().includes(wanted));
    const choice = (tid, title, total) => {
      const element = button([make('span', {}, title), muted(percent(total, heading.totals[0]))], () => this.setThread(tid));
      element.setAttribute('aria-current', tid === chosen);
      return element;
    };
    const rest = all.length > LISTED_THREADS ? `${count(all.length - LISTED_THREADS)} more; type to find one.` : '';
    byId('thread-list').replaceChildren(wanted ? '' : choice(undefined, 'All threads', heading.totals[0]),
      ...all.slice(0, LISTED_THREADS).map(({tid, total}) => choice(tid, threadTitle(tid), total)),
      rest || !all.length ? make('p', {className: 'note'}, rest || 'No such thread.') : '');
  },

  closeChooser() {
    document.activeElement.blur();
    byId('chooser').hidden = true;
  },

  toggleChooser() {
    byId('chooser').hidden = !byId('chooser').hidden;
    byId('thread-filter').value = '';
    this.listThreads();
    byId('thread-filter').focus();
  },

  takeKey(event) {
    const stops = [byId('thread-filter'), ...byId('thread-list').querySelectorAll('button')];
    const at = stops.indexOf(event.target), step = {ArrowDown: 1, ArrowUp: -1}[event.key];
    event.stopPropagation();
    if (event.key === 'Escape') this.closeChooser();
    else if (step) (stops[at + step] || event.target).focus();
    else if (event.key === 'Enter' && !at && stops[1]) stops[1].click();
    else return;
    event.preventDefault();
  },

  noteWarnings(texts, parameters) {
    const known = this.warnings.get(keyOf(parameters)) || [];
    this.warnings.set(keyOf(parameters), new Set([...known, ...texts.filter(text => !health.warnings.includes(text))]));
    this.showWarnings();
  },

  showWarnings() {
    const texts = [...this.warnings.get(keyOf(this.get())) || []];
    byId('selection-warnings').replaceChildren(...texts.map(text => make('div', {}, printable(text))));
    byId('selection-warnings').hidden = !texts.length;
  },

  listen() {
    provider.onwarnings = (texts, parameters) => this.noteWarnings(texts, parameters);
    byId('thread-filter').oninput = () => this.listThreads();
    byId('chooser').onkeydown = event => this.takeKey(event);
    document.addEventListener('pointerdown', event => {
      if (!event.target.closest('#selection')) byId('chooser').hidden = true;
    });
  },

  // `totals` are those of an answer about the selection. With none, the figure goes.
  showCost(totals) {
    byId('selected').hidden = !totals || !Object.keys(this.get()).length;
    if (!totals) return;
    byId('selected').replaceChildren(make('dt', {}, `selected, ${percent(totals[0], heading.totals[0])}`),
      make('dd', {}, cost(totals[0])));
  },

  showChips() {
    const {tid} = this.get(), canChoose = (heading.profileThreads || []).length > 1, key = JSON.stringify(this.get());
    const title = tid === undefined ? 'All threads' : threadTitle(tid), range = make('span', {id: 'range'}, 'A range');
    if (key === this.shown) return;
    this.shown = key;
    this.showCost();
    this.showWarnings();
    document.body.classList.toggle('selecting', key !== '{}');
    byId('chips').replaceChildren(
      canChoose || tid !== undefined
        ? chip(canChoose ? button(`${title} ▾`, () => this.toggleChooser(), {id: 'thread'}) : make('span', {id: 'thread'}, title),
          'Show all threads', tid !== undefined && (() => this.setThread(null))) : '',
      this.hasRange() ? chip(range, 'Remove the range', () => address.go(NO_RANGE)) : '');
    if (this.hasRange()) this.rangeText().then(text => { range.textContent = text; });
  },
};
