// The report's data, and what all views share. The files of this folder are joined into one script.
// Text from the trace reaches the page only through text nodes and fillText, never as markup.
/* exported data, isDiff, names, state, byId, make, records, printable, count, percent, cost, ticks, sentence,
   change, changeText, changeClass, bar */
const byId = id => document.getElementById(id);
const data = JSON.parse(byId('data').textContent);
const isDiff = data.totals.length === 2;

// `matches` is by name, or null with no search. main.js fills in open(view, name).
const state = {matches: null, isDark: false, open: null};

function printable(text) {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, character => {
    const code = character.charCodeAt(0);
    return (code > 255 ? '\\u' : '\\x') + code.toString(16).padStart(2, '0');
  });
}

// Turns a flat list into objects with these keys.
function records(flat, keys) {
  const list = [];
  for (let at = 0; at < flat.length;) {
    const record = {};
    for (const key of keys) record[key] = flat[at++];
    list.push(record);
  }
  return list;
}

// A name's text is its short form. Tooltips, details and the search have the full one.
const names = records(data.names.map(printable), ['full', 'image']).map(
  (name, at) => ({...name, text: printable(data.shortNames[at]) || name.full}));

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function bar(element, share) {
  element.classList.add('bar');
  element.style.setProperty('--share', `${100 * share}%`);
  return element;
}

const count = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0}).format;
const sentence = text => `${printable(text)}.`;

function percent(part, whole) {
  const value = whole ? 100 * part / whole : 0;
  return value > 0 && value < 0.01 ? '<0.01%' : `${value.toFixed(value && value < 1 ? 2 : 1)}%`;
}

// With enough digits to tell apart times that are `stepNs` apart.
function duration(ns, stepNs) {
  const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([least]) => ns >= least) || [1, 'ns'];
  const places = stepNs ? Math.ceil(Math.log10(size / stepNs) - 1e-9) : 3 - String(Math.floor(ns / size)).length;
  return `${(ns / size).toFixed(size > 1 || stepNs ? Math.min(Math.max(places, 0), 12) : 0)} ${unit}`;
}

const cost = value => data.unit === 'nanoseconds' ? duration(value) : count(value);

function ticks(clock, value, step) {
  if (clock.isTime && clock.nsPerTick) return duration(value * clock.nsPerTick, step * clock.nsPerTick);
  return `${count(value)} ${clock.isTime ? 'ticks' : 'items'}`;
}

const change = (before, after) => Math.round(after * data.scale) - before;
const changeClass = difference => difference > 0 ? 'worse' : difference < 0 ? 'better' : 'muted';

function changeText(before, after) {
  const difference = change(before, after), sign = difference > 0 ? '+' : '−';
  if (!difference) return 'no change';
  const relative = !before ? 'new' : !after ? 'gone' : sign + percent(Math.abs(difference), before);
  return `${sign}${cost(Math.abs(difference))} (${relative})`;
}
