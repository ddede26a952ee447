// The pictures of the timeline that are at hand, and the questions for better ones.
// A picture is some rows of one track over a range of ticks. A row has its calls, and its runs of dense cells, which
// stand for calls that are too short to draw. A one-file report has one picture for each track.
/* global provider, Asker, records, showFailure, coarsePicture */
/* exported TimelinePictures, firstWhere, overlapping, rowOf, cellAt */
const WIDEST_CELL = 6, PICTURES_OF_TRACK = 8, TRACKS_KEPT = 100, SPARE_ROWS = 6, STALE_MS = 200;

// The first index below `length` that passes a test which all later ones pass too.
function firstWhere(length, passes) {
  let low = 0, high = length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Those of a row's calls, runs or gaps that touch [from, to].
function overlapping(list, from, to) {
  return list.slice(firstWhere(list.length, at => list[at].end >= from), firstWhere(list.length, at => list[at].start > to));
}

const NO_ROW = {calls: [], runs: []};
const rowOf = (picture, depth) => picture.rows.get(depth) || NO_ROW;

function cellAt({cell, dense, names}, run, time) {
  const index = Math.floor((time - run.start) / cell), start = run.start + index * cell, at = run.at + 3 * index;
  return {start, end: start + cell, name: names[dense[at]], calls: dense[at + 1], cover: dense[at + 2]};
}

function readPicture(answer, raw, track) {
  const {cell, threshold, names} = answer, {calls, values = [], dense} = raw, rows = new Map(), inOrder = [];
  const row = depth => rows.get(depth) || rows.set(depth, {calls: [], runs: []}).get(depth);
  for (let at = 0, start = 0, id = 0; at < calls.length; at += 8) {
    const depth = calls[at], length = calls[at + 4];
    start += calls[at + 3];
    id += calls[at + 6];
    inOrder.push({
      track, depth, name: names[calls[at + 1]], unseen: calls[at + 2], start, length, end: start + length,
      tid: calls[at + 5], id, ids: calls[at + 7], values: '',
    });
    row(depth).calls.push(inOrder[inOrder.length - 1]);
  }
  for (const {place, text} of records(values, ['place', 'text'])) inOrder[place].values = text;
  for (let at = 0; at < dense.length; at += 3 + 3 * dense[at + 2]) {
    const start = dense[at + 1] * cell;
    row(dense[at]).runs.push({start, end: start + dense[at + 2] * cell, at: at + 3});
  }
  const gaps = records(raw.gaps, ['start', 'id', 'code', 'count']).map(gap => ({...gap, end: gap.start, track}));
  return {from: raw.from, to: raw.to, firstRow: 0, lastRow: Infinity, cell, threshold, names, dense, rows, gaps};
}

// A `sight` is {from, to, width, parts: [{track, firstRow, lastRow}]}: what is to be drawn, in so many pixels.
class TimelinePictures {
  constructor(axis, onchange) {
    this.axis = axis;
    this.onchange = onchange;
    this.byTrack = new Map();
    this.asker = new Asker();
  }

  async loadReport() {
    const answer = await provider.ask('timeline');
    Object.assign(this, {threshold: answer.threshold, cell: answer.cell});
    for (const raw of answer.pictures) {
      const track = this.axis.tracks[raw.track];
      this.byTrack.set(track, [{...readPicture(answer, raw, track), from: -Infinity, to: Infinity}]);
    }
  }

  of(track) {
    return this.byTrack.get(track) || [];
  }

  // A track's pictures, the best for this scale first. One that is too fine is better than one that is too coarse.
  ranked(track, ticksPerPixel) {
    if (!provider.isLive) return this.of(track).map(picture => coarsePicture(picture, WIDEST_CELL / 2 * ticksPerPixel));
    const widest = Math.max(WIDEST_CELL * ticksPerPixel, 1);
    const flaw = ({cell}) => cell > widest * 1.001 ? cell / widest : -cell / widest;
    return [...this.of(track)].sort((a, b) => flaw(a) - flaw(b));
  }

  // Covers a range of a row with pieces of the ranked pictures, as far as they reach: [{picture, from, to}].
  pieces(ranked, depth, from, to) {
    const found = [];
    let bare = [[from, to]];
    for (const picture of ranked) {
      if (depth < picture.firstRow || depth > picture.lastRow) continue;
      bare = bare.flatMap(([start, end]) => {
        const piece = {picture, from: Math.max(start, picture.from), to: Math.min(end, picture.to + 1)};
        if (piece.from >= piece.to) return [[start, end]];
        found.push(piece);
        return [[start, piece.from], [piece.to, end]].filter(([a, b]) => a < b);
      });
    }
    return found;
  }

  isSharp(picture, {from, to, width}, {firstRow, lastRow}) {
    return picture.firstRow <= firstRow && picture.lastRow >= lastRow && picture.from <= from &&
      picture.to >= Math.min(to, this.axis.last) && picture.cell <= Math.max(1.001 * WIDEST_CELL * (to - from) / width, 1);
  }

  // The question for what a sight lacks, with a margin so that a little panning or scrolling needs none.
  questionFor(sight) {
    const parts = sight.parts.filter(part => !this.of(part.track).some(picture => this.isSharp(picture, sight, part)))
      .map(({track, firstRow, lastRow, isFixed}) => isFixed ? {track, firstRow, lastRow} : {
        track, firstRow: Math.max(firstRow - SPARE_ROWS, 0),
        lastRow: Math.max(Math.min(lastRow + SPARE_ROWS, track.depths - 1), lastRow),
      });
    if (!parts.length) return null;
    const span = sight.to - sight.from, from = Math.max(Math.floor(sight.from - span / 4), this.axis.first);
    const to = Math.min(Math.ceil(sight.to + span / 4), this.axis.last);
    const parameters = {
      tracks: parts.map(part => part.track.number).join(), rows: parts.map(part => `${part.firstRow}-${part.lastRow}`).join(),
      from, to, width: Math.min(Math.ceil((to - from + 1) * sight.width / span), 2 * sight.width), axis: this.axis.parameter,
    };
    return {parts, parameters, key: JSON.stringify(parameters)};
  }

  // Works towards sharp pictures of these sights, the first one first, with one question at a time.
  // While the view moves, answers that come quickly are worth having. A slow one for a former view is given up.
  want(sights) {
    this.sights = sights;
    if (!provider.isLive) return;
    const question = sights.map(sight => this.questionFor(sight)).find(next => next && !(this.asked || []).includes(next.key));
    clearTimeout(this.timer);
    if (!question || this.pending && this.pending.key === question.key) return;
    const patience = this.pending ? this.pending.since + STALE_MS - performance.now() : 0;
    if (patience > 0) this.timer = setTimeout(() => this.want(this.sights), patience);
    else this.ask(question);
  }

  async ask({parts, parameters, key}) {
    this.pending = {key, since: performance.now()};
    try {
      const answer = await this.asker.ask('timeline', parameters);
      for (const raw of answer.pictures) {
        const {track, firstRow, lastRow} = parts.find(part => part.track.number === raw.track);
        this.keep(track, {...readPicture(answer, raw, track), firstRow, lastRow});
      }
    } catch (error) {
      if (error.status === undefined) throw error;
      showFailure(error.message);
    }
    // A question is not repeated at once, even if it failed or its answer fell short.
    this.asked = [key, ...this.asked || []].slice(0, this.sights.length);
    this.pending = null;
    this.want(this.sights);
    this.onchange();
  }

  // The oldest pictures go first, except for the newest two of the whole trace, which can stand in for any other.
  keep(track, picture) {
    const all = [picture, ...this.of(track)];
    const whole = all.filter(({from, to}) => from <= this.axis.first && to >= this.axis.last).slice(0, 2);
    this.byTrack.delete(track);
    this.byTrack.set(track, all.filter((other, age) => age < PICTURES_OF_TRACK || whole.includes(other)));
    const needed = new Set(this.sights.flatMap(sight => sight.parts.map(part => part.track)));
    for (const old of this.byTrack.keys())
      if (this.byTrack.size > TRACKS_KEPT && !needed.has(old)) this.byTrack.delete(old);
  }

  stop() {
    clearTimeout(this.timer);
    this.asker.stop();
    this.pending = null;
  }
}
