// What all views share. The files of this folder are joined into one script.
// Text from the trace reaches the page only through text nodes and fillText, never as markup.
/* exported heading, health, state, byId, make, button, muted, cover, records, printable, count, counted, percent, cost,
   ticks, sentence, change, changeText, changeClass, bar, showTip */
const byId = id => document.getElementById(id);

// The answers of those names, which main.js fills in before it builds any view.
const heading = {}, health = {};

// `images` are the binaries, those with the most self cost first.
const state = {isDiff: false, isDark: false, images: []};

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

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

const button = (text, onclick, properties) => make('button', {onclick, ...properties}, text);
const muted = (...children) => make('span', {className: 'muted'}, ...children);

// Puts a message in place of all that a view shows. With no message, the view is back.
function cover(section, ...message) {
  for (const old of section.querySelectorAll(':scope > .cover')) old.remove();
  section.classList.toggle('covered', message.length > 0);
  if (message.length) section.append(make('div', {className: 'cover empty'}, ...message));
}

// Fills the tooltip and puts it beside the pointer, inside the window. With no lines, it hides.
function showTip(lines, pointer) {
  const tip = byId('tip');
  tip.hidden = !lines;
  if (!lines) return;
  tip.replaceChildren(...lines.filter(Boolean));
  tip.style.left = '0';
  const {clientX, clientY} = pointer, {offsetWidth: width, offsetHeight: height} = tip;
  tip.style.top = `${clientY + 26 + height > innerHeight ? Math.max(clientY - 10 - height, 0) : clientY + 18}px`;
  tip.style.left = `${Math.min(clientX + 14, innerWidth - width - 8)}px`;
}

function bar(element, share) {
  element.classList.add('bar');
  element.style.setProperty('--share', `${100 * share}%`);
  return element;
}

const count = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0}).format;
const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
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

const cost = value => heading.unit === 'nanoseconds' ? duration(value) : count(value);

function ticks(clock, value, step) {
  if (clock.isTime && clock.nsPerTick) return duration(value * clock.nsPerTick, step * clock.nsPerTick);
  return `${count(value)} ${clock.isTime ? 'ticks' : 'items'}`;
}

const change = (before, after) => Math.round(after * heading.scale) - before;
const changeClass = difference => difference > 0 ? 'worse' : difference < 0 ? 'better' : 'muted';

function changeText(before, after) {
  const difference = change(before, after), sign = difference > 0 ? '+' : '−';
  if (!difference) return 'no change';
  const relative = !before ? 'new' : !after ? 'gone' : sign + percent(Math.abs(difference), before);
  return `${sign}${cost(Math.abs(difference))} (${relative})`;
}
