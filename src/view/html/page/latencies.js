// How long a function's calls took: its figures, and its histogram, whose bars lead to calls in the timeline.
/* global openView, make, button, records, count, counted, ticks */
/* exported latencyTable, latencyFigure, histogram, LATENCY_TITLES */
const LATENCY_TITLES = {calls: 'Calls', min: 'Min', median: 'Median', p90: 'p90', p99: 'p99', max: 'Max'};
const CALL_PLACE = ['tid', 'id', 'ids', 'start'];

// By name: the figures above, the slowest call, and `bars`, each with its own slowest call.
function latencyTable({rows, histograms = [], names}) {
  const byName = new Map(), callOf = ({tid, id, ids, start}, length, name) => ({tid, id, ids, start, length, name});
  for (const row of records(rows, ['name', ...Object.keys(LATENCY_TITLES), ...CALL_PLACE]))
    byName.set(names[row.name], {...row, call: callOf(row, row.max, names[row.name])});
  const keys = ['least', 'most', 'calls', ...CALL_PLACE, 'length'];
  for (let at = 0; at < histograms.length;) {
    const name = names[histograms[at]], flat = histograms.slice(at + 2, at += 2 + keys.length * histograms[at + 1]);
    if (byName.has(name)) byName.get(name).bars = records(flat, keys).map(bin => ({...bin, call: callOf(bin, bin.length, name)}));
  }
  return byName;
}

function latencyFigure(clock, latency, key) {
  if (!latency) return '–';
  const text = key === 'calls' ? count(latency.calls) : ticks(clock, latency[key]);
  const open = event => {
    event.stopPropagation();
    openView('timeline', {call: latency.call});
  };
  return key === 'max' ? button(text, open, {className: 'plain link', title: 'Show this call in the timeline'}) : text;
}

// Both axes are logarithmic, so that one slow call among a million shows.
function histogram(clock, {bars, median}) {
  const filled = bars.filter(bin => bin.calls), tallest = Math.max(...filled.map(bin => bin.calls));
  const first = Math.log(filled[0].least + 1), last = Math.log(filled[filled.length - 1].most + 2);
  const margin = Math.max(2 - (last - first), 0.2) / 2, low = Math.max(first - margin, 0), span = last + margin - low;
  const place = value => 100 * (Math.log(value + 1) - low) / span;
  const hint = 'A bar leads to its slowest call; the strong one holds the median. Both scales are logarithmic.';
  const caption = make('p', {className: 'note'}, hint);
  const columns = filled.map(({least, most, calls, call}) => {
    const [from, to] = [least, most].map(value => ticks(clock, value));
    const text = `${counted(calls, 'call')} of ${from === to ? from : `${from} to ${to}`}`;
    const tell = () => caption.replaceChildren(make('b', {}, text), `. Click for the slowest: ${ticks(clock, call.length)}.`);
    const column = button(make('i', {style: `height: ${100 * Math.log(calls + 1) / Math.log(tallest + 1)}%`}),
      () => openView('timeline', {call}),
      {onmouseenter: tell, onfocus: tell, style: `left: ${place(least)}%; width: ${place(most + 1) - place(least)}%`});
    column.setAttribute('aria-label', text);
    column.classList.toggle('median', least <= median && median <= most);
    return column;
  });
  const scale = clock.isTime && clock.nsPerTick || 1, factors = span > 7 ? [1] : span > 4 ? [1, 3] : [1, 2, 5];
  const marks = Array.from({length: 16}, (_, power) => factors.map(factor => factor * 10 ** power / scale)).flat()
    .filter(value => place(value) >= 0 && place(value) < 92)
    .map(value => make('span', {className: 'muted', style: `left: ${place(value)}%`}, ticks(clock, value * (1 + 1e-9))));
  return make('div', {className: 'histogram', onmouseleave: () => caption.replaceChildren(hint)},
    make('div', {className: 'columns'}, columns), make('div', {className: 'marks'}, marks), caption);
}
