// The heading, the tabs, the search and the theme. A view is built when it is first opened.
/* global data, isDiff, names, state, byId, make, printable, count, cost, sentence, change, changeText, changeClass,
   gapCount, FlameView, ChainsView, FunctionsView, TimelineView, SourceView, HealthView */
const tabs = Object.entries({
  flame: FlameView, chains: ChainsView, functions: FunctionsView, timeline: TimelineView, source: SourceView,
  health: HealthView,
}).filter(([id]) => !isDiff || ['flame', 'functions'].includes(id) || id === 'health' && data.health.warnings.length)
  .map(([id, View]) => ({id, View, section: byId(id)}));

function refresh(name) {
  const view = tabs.find(tab => !tab.section.hidden).view;
  if (view) view.update(name);
}

// Shows a view, and in it the function `name`, if one is given.
state.open = (id, name) => {
  const chosen = tabs.find(tab => tab.id === id) || tabs[0], absent = data[chosen.id].absent;
  for (const tab of tabs) {
    tab.section.hidden = tab !== chosen;
    tab.button.setAttribute('aria-selected', tab === chosen);
  }
  byId('tip').hidden = true;
  if (absent) chosen.section.replaceChildren(make('p', {className: 'empty'}, `Nothing to show: ${sentence(absent)}`));
  else chosen.view = chosen.view || new chosen.View(chosen.section);
  refresh(name);
  history.replaceState(null, '', `#view-${chosen.id}`);
  (chosen.section.querySelector('canvas') || chosen.button).focus({focusVisible: false});
};

function fillHeading() {
  const {path, format, threads = [], isEmulated, isPart} = data.health, [before, after] = data.totals;
  const metric = printable(data.metric) + (data.unit === 'ticks' ? ' in ticks' : '');
  const title = isDiff ? `Change in ${metric}` : path ? printable(path) : 'Profile';
  const gaps = threads.reduce((sum, thread) => sum + gapCount(thread), 0);
  const facts = isDiff
    ? [['before', cost(before)], ['after', cost(after * data.scale)],
      ['change', changeText(before, after), changeClass(change(before, after))]]
    : [[metric, cost(before)], ['functions', count(data.functions.count)],
      threads.length && [threads.length > 1 ? 'threads' : 'thread', count(threads.length)],
      threads.some(thread => thread.instructions) && [gaps === 1 ? 'gap' : 'gaps', count(gaps), gaps ? 'worse' : '']];
  document.title = `${title} – tracefold`;
  byId('title').textContent = title;
  byId('subtitle').textContent = [
    `tracefold ${data.version}`, format !== path && format, isEmulated && 'recorded under emulation',
    isPart && 'a part of the recording',
    Math.abs(data.scale - 1) > 1e-12 && `costs after are scaled by ${data.scale.toPrecision(6)}`,
  ].filter(Boolean).join(' · ');
  byId('facts').append(...facts.filter(Boolean).map(
    ([label, figure, className = '']) => make('div', {}, make('dt', {}, label), make('dd', {className}, figure))));
}

// Plain text, or a regular expression between slashes.
function search(text) {
  let test = name => name.toLowerCase().includes(text.toLowerCase());
  try {
    const pattern = /^\/.+\/$/.test(text) && new RegExp(text.slice(1, -1), 'i');
    if (pattern) test = name => pattern.test(name);
  } catch (error) {
    // It is not an expression yet, so it is searched for as text.
  }
  state.matches = text ? names.map(name => test(name.text) || test(name.full)) : null;
  refresh();
}

function setTheme(isDark) {
  state.isDark = isDark;
  document.documentElement.classList.toggle('dark', isDark);
  byId('theme').textContent = isDark ? 'Light' : 'Dark';
}

function switchTheme(isDark) {
  setTheme(isDark);
  refresh();
}

function takeKey(event) {
  const tab = tabs[Number(event.key) - 1];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches('input, select')) {
    if (event.key === 'Enter' && event.target === byId('search')) state.open(location.hash.slice('#view-'.length));
    return;
  }
  if (tab) state.open(tab.id);
  else if (event.key === '/') byId('search').focus();
  else if (event.key === 't') switchTheme(!state.isDark);
  else return;
  event.preventDefault();
}

function start() {
  const darkness = matchMedia('(prefers-color-scheme: dark)');
  tabs.forEach((tab, index) => {
    const properties = {id: `tab-${tab.id}`, title: `Key ${index + 1}`, onclick: () => state.open(tab.id)};
    tab.button = byId('tabs').appendChild(make('button', properties, tab.section.getAttribute('aria-label')));
    tab.button.setAttribute('role', 'tab');
    tab.button.classList.toggle('alert', tab.id === 'health' && data.health.warnings.length > 0);
  });
  fillHeading();
  setTheme(darkness.matches);
  darkness.onchange = () => switchTheme(darkness.matches);
  byId('theme').onclick = () => switchTheme(!state.isDark);
  byId('search').oninput = event => search(event.target.value);
  document.onkeydown = takeKey;
  window.onhashchange = () => state.open(location.hash.slice('#view-'.length));
  window.onhashchange();
}

start();
