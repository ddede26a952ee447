// The heading, the tabs, the keys and the theme. A view is built when it is first opened.
// It has update(target), which shows what the address says, and may have `keys`, leave() and stepMatch(direction).
/* global heading, health, state, provider, showFailure, address, search, selection, byId, make, button, printable, count,
   cost, change, changeText, changeClass, gapCount, FlameView, TreeView, ChainsView, FunctionsView, TimelineView,
   SourceView, HealthView */
/* exported openView */
const darkness = matchMedia('(prefers-color-scheme: dark)');
let tabs = [], shownTab = null;

// Shows a view, as one step. `target` is {name}, for a function, or {call}. `more` are other keys of the address.
function openView(id, target, more) {
  address.go({view: id, ...more}, target);
}

function focusView() {
  const focused = shownTab.section.querySelector('[tabindex="0"]');
  (focused && focused.offsetParent ? focused : shownTab.button).focus({focusVisible: false, preventScroll: true});
}

function showTheme() {
  state.isDark = address.get('theme') ? address.get('theme') === 'dark' : darkness.matches;
  document.documentElement.classList.toggle('dark', state.isDark);
  byId('theme').textContent = state.isDark ? 'Light' : 'Dark';
}

function showAddress(target) {
  const chosen = tabs.find(tab => tab.id === address.get('view')) || tabs[0], previous = shownTab;
  showTheme();
  search.set(address.get('search') || '');
  if (byId('search').value !== search.text) byId('search').value = search.text;
  byId('search').setAttribute('aria-invalid', Boolean(search.problem));
  byId('search-problem').textContent = search.problem;
  selection.showChips();
  for (const tab of tabs) {
    tab.section.hidden = tab !== chosen;
    tab.button.setAttribute('aria-selected', tab === chosen);
  }
  byId('tip').hidden = true;
  shownTab = chosen;
  if (previous && previous !== chosen && previous.view.leave) previous.view.leave();
  chosen.view = chosen.view || new chosen.View(chosen.section);
  chosen.view.update(target);
  if (previous !== chosen) focusView();
}

function headingFacts(metric, functionCount) {
  const [before, after] = heading.totals, threads = health.threads || [];
  const gaps = threads.reduce((sum, thread) => sum + gapCount(thread), 0);
  if (state.isDiff)
    return [['before', cost(before)], ['after', cost(after * heading.scale)],
      ['difference', changeText(before, after), changeClass(change(before, after))]];
  return [[metric, cost(before)], ['functions', count(functionCount)],
    threads.length && [threads.length > 1 ? 'threads' : 'thread', count(threads.length)],
    threads.some(thread => thread.instructions) && [gaps === 1 ? 'gap' : 'gaps', count(gaps), gaps ? 'worse' : '']];
}

// What the command line chose, such as "thread 7, from 1ms to 2ms".
function partText() {
  const {tid, pid, cpu, from, to} = heading.part || {};
  const words = [['process', pid], ['thread', tid], ['CPU', cpu], ['from', from], ['to', to]]
    .filter(([, value]) => value !== undefined).map(pair => pair.join(' '));
  return words.length ? `only ${printable(words.join(' '))}` : health.isPart && 'a part of the recording';
}

function fillHeading(functionCount) {
  const {path, format, isEmulated} = health, {sides, scale} = heading;
  const metric = printable(heading.metric) + (heading.unit === 'ticks' ? ' in ticks' : '');
  const title = printable(sides ? sides.join(' → ') : path || (state.isDiff ? 'Before → after' : 'Profile'));
  document.title = `${title} – tracefold`;
  document.body.classList.toggle('diff', state.isDiff);
  byId('title').replaceChildren(make('bdi', {title, dir: 'ltr'}, title));
  byId('subtitle').textContent = byId('subtitle').title = [
    state.isDiff && `Change in ${metric}`, format !== path && format, isEmulated && 'recorded under emulation', partText(),
    Math.abs(scale - 1) > 1e-12 && `costs after are scaled by ${scale.toPrecision(6)}`, `tracefold ${heading.version}`,
  ].filter(Boolean).join(' · ');
  byId('facts').append(...headingFacts(metric, functionCount).filter(Boolean).map(
    ([label, figure, className = '']) => make('div', {}, make('dt', {}, label), make('dd', {className}, figure))));
}

function rankImages({rows = [], names}) {
  const costs = new Map(), width = 1 + 2 * heading.totals.length;
  for (let at = 0; at < rows.length; at += width) {
    const image = names[rows[at]].image;
    costs.set(image, (costs.get(image) || 0) + rows[at + width - 1]);
  }
  if (costs.size > 1) costs.delete('');
  return [...costs.keys()].sort((a, b) => costs.get(b) - costs.get(a));
}

function switchTheme() {
  address.amend({theme: state.isDark ? 'light' : 'dark'});
  showAddress();
}

// Starting or clearing a search is a step; typing on is not.
function typeSearch(text) {
  if (text && search.text) address.amend({search: text});
  address.go({search: text});
}

function stepMatch(direction) {
  if (search.isOn && shownTab.view.stepMatch && shownTab.view.isReady !== false) shownTab.view.stepMatch(direction);
}

function takeSearchKey(event) {
  if (event.key === 'Escape') typeSearch('');
  else if (event.key === 'Enter') stepMatch(event.shiftKey ? -1 : 1);
  else return;
  event.preventDefault();
  focusView();
}

// A view's keys work wherever the focus is, except that a field keeps all keys, and a button those that press it.
function takeKey(event) {
  const {key, target} = event, {keys = {}, isReady} = shownTab.view, tab = tabs[Number(key) - 1];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target === byId('search')) takeSearchKey(event);
  if (target.matches('input, select') || target.matches('button, summary') && ['Enter', ' '].includes(key)) return;
  const common = {'/': () => byId('search').select(), t: switchTheme, n: () => stepMatch(1), N: () => stepMatch(-1)};
  const action = isReady !== false && keys[key] || common[key] || tab && (() => openView(tab.id));
  if (/^(Arrow|Page)/.test(key) && target.matches('button, body')) focusView();
  if (!action) return;
  event.preventDefault();
  if (key === '/') byId('search').focus();
  action(event);
}

function makeTabs() {
  const views = {
    flame: FlameView, tree: TreeView, chains: ChainsView, functions: FunctionsView, timeline: TimelineView,
    source: SourceView, health: HealthView,
  };
  const isInDiff = id => ['flame', 'tree', 'functions'].includes(id) || id === 'health' && health.warnings.length;
  return Object.entries(views).filter(([id]) => !state.isDiff || isInDiff(id)).map(([id, View], index) => {
    const section = byId(id), properties = {id: `tab-${id}`, title: `Key ${index + 1}`};
    const tab = {id, View, section, button: button(section.getAttribute('aria-label'), () => openView(id), properties)};
    tab.button.setAttribute('role', 'tab');
    tab.button.classList.toggle('alert', id === 'health' && health.warnings.length > 0);
    byId('tabs').append(tab.button);
    return tab;
  });
}

async function start() {
  showTheme();
  const answers = await Promise.all(['heading', 'health', 'functions'].map(question => provider.once(question)));
  if (answers[0].absent) return showFailure(`Nothing to show: ${answers[0].absent}.`);
  Object.assign(heading, answers[0]);
  Object.assign(health, answers[1]);
  state.isDiff = heading.totals.length === 2;
  state.images = rankImages(answers[2]);
  fillHeading(answers[2].count);
  tabs = makeTabs();
  document.querySelector('nav').hidden = false;
  darkness.onchange = () => showAddress();
  byId('theme').onclick = switchTheme;
  byId('search').oninput = event => typeSearch(event.target.value);
  document.onkeydown = takeKey;
  selection.listen();
  address.onchange = showAddress;
  showAddress();
}

// A question that failed, and that no view caught. Any other failure is the page's own, and reaches the console too.
addEventListener('unhandledrejection', event => {
  const {name, message, status} = event.reason;
  if (name === 'AbortError' || status !== undefined) event.preventDefault();
  if (name !== 'AbortError') showFailure(message);
});
start();
