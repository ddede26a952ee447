// Coarser copies of a report's picture, which are what a server would give for a wider view.
// Without them, each frame of the whole would go through 80,000 calls that are narrower than a pixel.
/* global rowOf, cellAt */
/* exported coarsePicture */

// Adds a row's short calls and its cells to larger cells: by number, {name, longest, calls, filled}.
function gatherCells(fine, depth, cell) {
  const {calls, runs} = rowOf(fine, depth), cells = new Map();
  const add = (number, name, length, ending, filled) => {
    const sum = cells.get(number) || cells.set(number, {name, longest: length, calls: 0, filled: 0}).get(number);
    if (length > sum.longest) Object.assign(sum, {name, longest: length});
    sum.calls += ending;
    sum.filled += filled;
  };
  // The lengths of a cell's calls are not known, but they are below those of all calls that were kept.
  for (const run of runs)
    for (let time = run.start; time < run.end; time += fine.cell) {
      const {name, calls: ending, cover} = cellAt(fine, run, time);
      add(Math.floor(time / cell), name, cover - 100, ending, cover / 100 * fine.cell);
    }
  for (const {name, start, end, length} of calls) {
    const last = Math.floor(Math.max(end - 1, start) / cell), inLast = end - Math.max(start, last * cell);
    if (length >= cell) continue;
    add(last, name, length, 1, inLast);
    if (inLast < length) add(last - 1, name, length, 0, length - inLast);
  }
  return cells;
}

function coarseRow(fine, coarse, depth) {
  const {cell, dense, names} = coarse, cells = gatherCells(fine, depth, cell), runs = [];
  for (const number of Float64Array.from(cells.keys()).sort()) {
    const {name, calls, filled} = cells.get(number), start = number * cell;
    if (!cells.has(number - 1)) runs.push({start, at: dense.length});
    runs[runs.length - 1].end = start + cell;
    dense.push(names.push(name) - 1, calls, Math.min(Math.max(Math.round(100 * filled / cell), 1), 100));
  }
  return {calls: rowOf(fine, depth).calls.filter(({length}) => length >= cell), runs};
}

// The picture with cells of at least `least` ticks. Each of its rows is made when it is first needed.
function coarsePicture(fine, least) {
  const cell = 2 ** Math.ceil(Math.log2(least));
  if (cell < fine.cell || cell <= 1) return fine;
  fine.copies = fine.copies || new Map();
  if (!fine.copies.has(cell)) {
    const made = new Map(), coarse = {...fine, cell, threshold: Math.max(cell, fine.threshold), dense: [], names: []};
    coarse.rows = {get: depth => made.get(depth) || made.set(depth, coarseRow(fine, coarse, depth)).get(depth)};
    fine.copies.set(cell, coarse);
  }
  return fine.copies.get(cell);
}
