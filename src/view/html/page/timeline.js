// Each thread's calls along a time axis, with the command that lists a call in full.
/* global data, names, state, byId, make, records, printable, count, ticks, Stage, ROW, nameColour, dimmed */
/* exported TimelineView */
const RULER = 26, UNSEEN_ENTRY = 1, UNSEEN_EXIT = 2, OTHER_TID = 4;

// One word for a shell. The report holds a byte that is not UTF-8 as \xNN, which $'...' turns back.
function shellWord(path) {
  const word = path.replace(/^-(?=.)/, './-');
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (printable(word) === word && !/\\x[89a-f][\da-f]/.test(word)) return `'${word.replace(/'/g, '\'\\\'\'')}'`;
  return `$'${printable(word.replace(/'|\\(?!x[89a-f][\da-f])/g, '\\$&'))}'`;
}

function commandFor({track, id, ids, unseen}) {
  const tid = Math.floor(unseen / OTHER_TID) || track.tid;
  const view = data.timeline.command, thread = tid < 0 ? '' : ` --tid ${tid}`;
  const listing = view === 'dump' ? ' -f -a' : '';
  return `tracefold ${view} ${shellWord(data.health.path)}${thread}${listing} --from ${id} --to ${id + Math.max(ids - 1, 0)}`;
}

// The index of the first slice of a row that ends at or after a time.
function firstEnding(row, time) {
  let low = 0, high = row.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (row[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// A track's rows: its heading, which holds the gaps, and then one for each depth.
function trackRows(track) {
  const gaps = records(track.gaps, ['start', 'id', 'code']);
  const rows = [gaps.map(gap => Object.assign(gap, {end: gap.start, ids: 1, track}))];
  let end = 0, endId = 0;
  const slices = records(track.slices, ['depth', 'name', 'unseen', 'end', 'length', 'id', 'ids']);
  for (const {place, text} of records(track.values || [], ['place', 'text'])) slices[place].values = text;
  for (const slice of slices) {
    slice.end = end += slice.end;
    slice.start = end - slice.length;
    slice.id = (endId += slice.id) - slice.ids;
    slice.track = track;
    while (rows.length <= slice.depth + 1) rows.push([]);
    rows[slice.depth + 1].push(slice);
  }
  rows[0].track = track;
  return rows;
}

function sliceText(slice) {
  return names[slice.name].text + (slice.values || '');
}

function timelineNote() {
  const {timeline, health} = data, sum = figure => timeline.tracks.reduce((total, track) => total + figure(track), 0);
  const calls = count(sum(track => track.calls)), gaps = sum(track => track.gapCount);
  const shownGaps = sum(track => track.gaps.length / 3);
  return [
    timeline.threshold ? `Calls shorter than ${ticks(timeline, timeline.threshold)} are left out: ` +
      `${count(sum(track => track.slices.length / 7))} of ${calls} are shown.` : `All ${calls} calls are shown.`,
    gaps ? `Red marks are gaps${shownGaps < gaps ? `, the first ${count(shownGaps)} of ${count(gaps)}` : ''}.` : '',
    !timeline.isTime ? 'The trace has no clock, so the axis is each thread’s items: instructions and events.'
      : health.isEmulated ? 'Times are the emulator’s, not a CPU’s.' : '',
  ].join(' ');
}

class TimelineView {
  constructor(section) {
    this.rows = data.timeline.tracks.flatMap(trackRows);
    this.rows.forEach((row, index) => row.forEach(slice => { slice.row = index; }));
    const filled = this.rows.filter(row => row.length);
    this.first = filled.reduce((least, row) => Math.min(least, row[0].start), filled.length ? Infinity : 0);
    this.last = filled.reduce((most, row) => Math.max(most, row[row.length - 1].end), this.first + 1);
    this.keys = {
      w: () => this.zoom(1 / 2),
      s: () => this.zoom(2),
      a: () => this.look(this.from - this.span / 5, this.span),
      d: () => this.look(this.from + this.span / 5, this.span),
      ArrowLeft: () => this.step(0, -1),
      ArrowRight: () => this.step(0, 1),
      ArrowUp: () => this.step(-1, 0),
      ArrowDown: () => this.step(1, 0),
      Enter: () => this.fit(this.selected),
      Escape: () => this.look(this.first, Infinity),
    };
    this.stage = new Stage(section, this);
    this.stage.setHeight(RULER + (this.rows.length + 1) * ROW);
    this.listen(this.stage.canvas);
    byId('timeline-note').textContent = timelineNote();
    byId('timeline-detail').append(make('span', {className: 'muted'}, 'Choose a call for the command that lists it.'));
    this.keys.Escape();
  }

  listen(canvas) {
    let grip = null, dragged = 0;
    byId('zoom-in').onclick = this.keys.w;
    byId('zoom-out').onclick = this.keys.s;
    byId('timeline-reset').onclick = this.keys.Escape;
    canvas.ondblclick = event => this.fit(this.stage.itemAt(event));
    canvas.onpointerdown = event => {
      grip = {x: event.clientX, y: event.clientY, from: this.from, top: this.stage.top};
      dragged = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onlostpointercapture = () => { grip = null; };
    canvas.onpointermove = event => {
      if (!grip) return;
      dragged = Math.max(dragged, Math.hypot(event.clientX - grip.x, event.clientY - grip.y));
      this.stage.box.scrollTop = grip.top + grip.y - event.clientY;
      this.look(grip.from + (grip.x - event.clientX) * this.span / this.stage.width, this.span);
    };
    this.stage.box.addEventListener('click', event => dragged > 4 && event.stopPropagation(), true);
    canvas.addEventListener('wheel', event => {
      const pixels = event.deltaMode ? ROW : 1;
      event.preventDefault();
      this.from += pixels * event.deltaX * this.span / this.stage.width;
      this.zoom(Math.exp(pixels * event.deltaY / 300), event.offsetX / this.stage.width);
    }, {passive: false});
  }

  update() {
    this.stage.draw();
  }

  clampSpan(span) {
    return Math.min(Math.max(span, 10), this.last - this.first);
  }

  look(from, span) {
    this.span = this.clampSpan(span);
    this.from = Math.max(Math.min(from, this.last - this.span), this.first);
    byId('span').value = `${ticks(data.timeline, this.span)} from ${ticks(data.timeline, this.from, this.span / 100)}`;
    this.stage.draw();
  }

  zoom(factor, anchor = 0.5) {
    const span = this.clampSpan(this.span * factor);
    this.look(this.from + (this.span - span) * anchor, span);
  }

  fit(slice) {
    if (!slice) return;
    const span = this.clampSpan((slice.end - slice.start) * 1.2);
    this.look((slice.start + slice.end - span) / 2, span);
  }

  step(down, right) {
    const now = this.selected || {row: -1, start: this.from};
    let next;
    if (right && this.selected) next = this.rows[now.row][this.rows[now.row].indexOf(now) + right];
    else
      for (let index = now.row + (down || 1); !next && this.rows[index]; index += down || 1) {
        const row = this.rows[index];
        next = row[Math.min(firstEnding(row, now.start + 0.5), row.length - 1)];
      }
    if (!next) return;
    if (next.end < this.from || next.start > this.from + this.span) this.look(next.start - this.span / 4, this.span);
    this.stage.reveal(RULER + next.row * ROW);
    this.choose(next);
  }

  choose(slice) {
    const code = make('code', {id: 'command'}, commandFor(slice));
    const copy = () => {
      getSelection().selectAllChildren(code);
      document.execCommand('copy');
    };
    this.selected = slice;
    byId('timeline-detail').replaceChildren(...this.describe(slice), make('span', {className: 'end'}), code,
      make('button', {onclick: copy}, 'Copy'));
    this.stage.draw();
  }

  describe(slice) {
    const start = `at ${ticks(data.timeline, slice.start, this.span / 1000)}`;
    if ('code' in slice)
      return [make('b', {className: 'worse'}, `Gap: ${data.health.gapTexts[slice.code]}`), make('span', {}, start)];
    const unseen = [slice.unseen & UNSEEN_ENTRY && 'entry', slice.unseen & UNSEEN_EXIT && 'exit'].filter(Boolean);
    return [make('b', {}, sliceText(slice)), make('span', {}, `${ticks(data.timeline, slice.length)} `,
      make('span', {className: 'muted'}, start, unseen.length && `; ${unseen.join(' and ')} not seen`))];
  }

  x(time) {
    return (time - this.from) * this.stage.width / this.span;
  }

  find(x, y) {
    const row = y - this.stage.top > RULER && this.rows[Math.floor((y - RULER) / ROW)] || [];
    const pixel = this.span / this.stage.width, time = this.from + x * pixel;
    return [0, 2 * pixel].map(slack => [row[firstEnding(row, time - slack)], slack])
      .filter(([slice, slack]) => slice && slice.start <= time + slack).map(([slice]) => slice)[0];
  }

  extent(slice) {
    const left = Math.max(this.x(slice.start), 0);
    return [left, Math.min(this.x(slice.end), this.stage.width) - left];
  }

  paintRow(row, y) {
    const stage = this.stage;
    let painted = -1;
    if (row.track) stage.fill(stage.colours.wash, 0, y, stage.width, ROW - 1);
    for (let at = firstEnding(row, this.from); at < row.length && row[at].start <= this.from + this.span; at++) {
      const slice = row[at], [x, width] = this.extent(slice), isDim = dimmed(slice.name);
      if (x + width < painted && (!state.matches || isDim)) continue;
      painted = x + width + 0.5;
      if (row.track) stage.fill(stage.colours.worse, x - 1, y, 2, ROW - 1);
      else stage.block(nameColour(slice.name), sliceText(slice), x, y, width, isDim);
    }
    if (!row.track) return;
    const thread = row.track.tid < 0 ? 'Thread' : `Thread ${row.track.tid}`;
    const title = row.track.strand ? `Strand ${row.track.strand}` : thread;
    stage.write(stage.colours.ink, `${title}   ${printable(row.track.name)}`, 8, y + ROW / 2);
  }

  paintRuler() {
    const stage = this.stage, clock = data.timeline, scale = clock.isTime && clock.nsPerTick || 1;
    const rough = Math.max(this.span * scale * 130 / stage.width, 1), power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find(factor => factor * power >= rough) * power / scale;
    stage.fill(stage.colours.card, 0, stage.top, stage.width, RULER);
    for (let mark = Math.ceil(this.from / step); mark * step < this.from + this.span; mark++) {
      const x = this.x(mark * step);
      stage.fill(stage.colours.line, x, stage.top, 1, RULER);
      stage.write(stage.colours.muted, ticks(clock, mark * step, step), x + 6, stage.top + RULER / 2);
    }
  }

  paint() {
    const selected = this.selected;
    this.rows.forEach((row, index) => this.stage.isInSight(RULER + index * ROW) && this.paintRow(row, RULER + index * ROW));
    if (selected && selected.end >= this.from) {
      const [x, width] = this.extent(selected);
      this.stage.outline(x, RULER + selected.row * ROW, width);
    }
    this.paintRuler();
  }
}
