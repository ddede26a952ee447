// The timeline's canvas. From the top it has the strip, the ruler, the tracks, and at times the row of instructions.
// It scrolls by itself, as the tracks can be higher than a browser lets an element be.
/* global state, selection, printable, count, counted, ticks, overlapping, rowOf, cellAt, RowPainter,
   TRACK_HEADING, CALL_ROW, INSTRUCTION_ROW, pointText, pixelOf */
/* exported TimelineCanvas, STRIP_HEIGHT, trackTitle */
const STRIP_HEIGHT = 40, RULER_HEIGHT = 24, TRACKS_TOP = STRIP_HEIGHT + RULER_HEIGHT;
const SCROLL_BAR = 12, TOGGLE_WIDTH = 24, SLACK = 2;

function trackTitle({tid, name, strand}) {
  const thread = tid < 0 ? 'Thread' : `Thread ${tid}`;
  return `${strand ? `Strand ${strand}` : thread}${name ? `  ${printable(name)}` : ''}`;
}

class TimelineCanvas {
  constructor(view, element) {
    this.view = view;
    this.element = element;
    this.pen = element.getContext('2d', {alpha: false});
    this.painter = new RowPainter(this.pen);
    this.rows = [];
    this.headings = [];
  }

  measure() {
    this.width = this.element.parentElement.clientWidth;
    this.height = this.element.parentElement.clientHeight;
  }

  // The height that the tracks have.
  get room() {
    const {instructions, camera} = this.view.axis;
    return this.height - TRACKS_TOP - (instructions.isShown(camera.span) ? INSTRUCTION_ROW : 0);
  }

  readTheme() {
    const style = getComputedStyle(this.element), colours = {};
    for (const key of ['ink', 'muted', 'line', 'wash', 'card', 'worse', 'accent', 'match', 'heat'])
      colours[key] = style.getPropertyValue(`--${key}`).trim();
    Object.assign(this.pen, {fillStyle: colours.match, font: colours.mono = `11px ${style.getPropertyValue('--mono')}`});
    colours.matchPixel = pixelOf(this.pen.fillStyle.match(/\w\w/g).map(digits => parseInt(digits, 16)));
    colours.monoWidth = this.pen.measureText('0').width + 0.1;
    colours.font = `11.5px ${style.fontFamily}`;
    this.painter.colours = colours;
    this.isDark = state.isDark;
  }

  paint() {
    const {element, pen, painter, width, height, view} = this, {camera, instructions, strip} = view.axis;
    const size = {width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio)};
    if (element.width !== size.width || element.height !== size.height) Object.assign(element, size);
    if (this.isDark !== state.isDark) this.readTheme();
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    // Letters are spaced to prevent ligatures, which would turn the x of 0x7f into a times sign.
    Object.assign(pen, {font: painter.colours.font, letterSpacing: '0.1px', textBaseline: 'middle'});
    Object.assign(painter, {from: camera.shown.from, scale: width / camera.shown.span, width});
    const marks = this.rulerMarks();
    painter.fill(painter.colours.card, 0, 0, width, height);
    for (const {x} of marks) painter.fill(painter.colours.wash, x, TRACKS_TOP, 1, height);
    this.placeRows();
    this.hasDense = painter.paint(this.rows);
    this.paintChosen();
    for (const placed of this.headings) this.paintHeading(placed);
    if (instructions.isShown(camera.span)) instructions.paint(painter, view.focusTid(), TRACKS_TOP + this.room, view.markedId);
    painter.fill(painter.colours.card, 0, 0, width, TRACKS_TOP);
    strip.paint(painter);
    this.paintRuler(marks);
    this.paintRange();
    this.paintScrollBar();
  }

  // A heading stays at the top for as long as its track is in sight.
  placeRows() {
    const {layout, pictures, camera: {shown: {from, span}}} = this.view.axis, top = Math.round(this.view.top);
    this.rows = [];
    this.headings = layout.between(top, top + this.room).map(({track, firstRow, lastRow}) => {
      const ranked = pictures.ranked(track, span / this.width), height = layout.rowHeight(track);
      for (let depth = firstRow; depth <= lastRow; depth++) {
        const y = TRACKS_TOP + layout.rowTop(track, depth) - top;
        this.rows.push({track, depth, y, height, pieces: pictures.pieces(ranked, depth, from, from + span)});
      }
      const y = Math.min(Math.max(layout.tops[track.number], top), layout.tops[track.number + 1] - TRACK_HEADING);
      const gaps = pictures.pieces(ranked, firstRow, from, from + span)
        .flatMap(piece => overlapping(piece.picture.gaps, piece.from, piece.to));
      return {track, gaps, y: TRACKS_TOP + y - top, firstRow, lastRow};
    });
  }

  paintHeading(placed) {
    const {pen, painter, width} = this, {colours} = painter, {track, gaps, y, firstRow, lastRow} = placed;
    const isShut = this.view.axis.layout.isShut(track), middle = y + 11;
    const isSelected = !track.strand && selection.get().tid === track.tid;
    painter.fill(colours.wash, 0, y, width, TRACK_HEADING - 1);
    if (isSelected) painter.fill(`rgba(${colours.heat}, 0.16)`, 0, y, width, TRACK_HEADING - 1);
    pen.fillStyle = colours.muted;
    pen.beginPath();
    for (const [along, across] of [[-2, -4], [-2, 4], [3, 0]])
      pen.lineTo(13 + (isShut ? along : across), middle + (isShut ? across : along));
    pen.fill();
    const isPartly = !isShut && lastRow - firstRow + 1 < track.depths, ink = isSelected ? colours.accent : colours.ink;
    const facts = [counted(track.calls, 'call'), track.gapCount && counted(track.gapCount, 'gap'),
      isPartly && `levels ${count(firstRow + 1)} to ${count(lastRow + 1)} of ${count(track.depths)}`, isShut && this.gist(track)];
    placed.titleEnd = TOGGLE_WIDTH + painter.write(ink, trackTitle(track), TOGGLE_WIDTH, middle);
    painter.write(colours.muted, facts.filter(Boolean).join(' · '), placed.titleEnd + 14, middle);
    for (const gap of gaps) painter.fill(colours.worse, Math.min(painter.x(gap.start), width - 1) - 1, y, 2, TRACK_HEADING - 1);
  }

  // A collapsed track has no room for names. Its heading gives the deepest call that fills half of its part in sight.
  gist(track) {
    const from = Math.max(this.timeAt(0), track.first), to = Math.min(this.timeAt(this.width), track.last);
    const fills = ({start, end}) => 2 * (Math.min(end, to) - Math.max(start, from)) >= to - from, middle = (from + to) / 2;
    const calls = this.rows.filter(row => row.track === track).flatMap(({pieces, depth}) =>
      pieces.flatMap(({picture}) => overlapping(rowOf(picture, depth).calls, middle, middle).filter(fills)));
    return from < to && calls.length && `mostly in ${calls.pop().name.text}`;
  }

  paintChosen() {
    const {pen, painter} = this, call = this.view.choice.call;
    const row = call && this.rows.find(({track, depth}) => track === call.track && depth === call.depth);
    if (!row || row.height < CALL_ROW || painter.x(call.end) < 0 || painter.x(call.start) > this.width) return;
    const [x, width] = painter.extent(call);
    painter.paintCall(call, x, row.y, width, CALL_ROW - 1);
    Object.assign(pen, {strokeStyle: painter.colours.ink, lineWidth: 2});
    pen.strokeRect(Math.round(x), row.y, Math.max(Math.round(width) - 1, 2), CALL_ROW - 1);
  }

  rulerMarks() {
    const {axis} = this.view, {from, span} = axis.camera.shown, unit = axis.isTime && axis.nsPerTick || 1, marks = [];
    const pixels = 14 + 8 * pointText(axis, from + span, span / 10).length;
    const rough = Math.max(span * unit * Math.max(pixels, 80) / this.width, 1), power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].find(factor => factor * power >= rough) * power / unit;
    for (let mark = Math.floor(from / step); mark * step < from + span; mark++)
      marks.push({x: Math.round(this.painter.x(mark * step)), text: pointText(axis, mark * step, step)});
    return marks;
  }

  paintRuler(marks) {
    const {painter, width} = this, {line, muted} = painter.colours;
    for (const y of [STRIP_HEIGHT, TRACKS_TOP - 1]) painter.fill(line, 0, y, width, 1);
    marks.forEach(({x, text}, at) => {
      const isAlone = x < 0 && (!marks[at + 1] || marks[at + 1].x > 160);
      painter.fill(line, x, STRIP_HEIGHT, 1, RULER_HEIGHT);
      if (x >= 0 || isAlone) painter.write(muted, isAlone ? `‹ ${text}` : text, Math.max(x, 0) + 6, STRIP_HEIGHT + 13);
    });
  }

  // What lies outside the selected range is veiled.
  paintRange() {
    const {pen, painter, width, height} = this, {colours} = painter, range = this.view.range();
    if (!range) return;
    const [left, right] = [range.from, range.to].map(time => Math.min(Math.max(Math.round(painter.x(time)), -2), width + 2));
    if (right < 0 || left > width) return;
    pen.globalAlpha = 0.42;
    painter.fill(colours.card, 0, TRACKS_TOP, left, height);
    painter.fill(colours.card, right, TRACKS_TOP, width, height);
    pen.globalAlpha = 1;
    for (const x of [left - 1, right]) painter.fill(colours.accent, x, STRIP_HEIGHT, 1, height);
    const text = ticks(this.view.axis, range.to - range.from), size = pen.measureText(text).width + 12;
    const middle = Math.min(Math.max((left + right) / 2, size / 2), width - size / 2);
    painter.fill(colours.accent, left, TRACKS_TOP - 3, right - left, 3);
    painter.fill(colours.accent, middle - size / 2, STRIP_HEIGHT + 3, size, RULER_HEIGHT - 3);
    painter.write(colours.card, text, middle - size / 2 + 6, STRIP_HEIGHT + 14);
  }

  // The scroll bar's handle, if there is one: where it is, and how far the tracks move for each pixel that it does.
  handle() {
    const {room} = this, beyond = this.view.axis.layout.height - room, size = Math.max(room * room / (room + beyond), 28);
    return beyond > 0 && {y: TRACKS_TOP + this.view.top / beyond * (room - size), size, gearing: beyond / (room - size)};
  }

  paintScrollBar() {
    const {pen, width} = this, {y, size} = this.handle();
    if (!size) return;
    Object.assign(pen, {strokeStyle: this.painter.colours.muted, lineWidth: 6, lineCap: 'round', globalAlpha: 0.7});
    pen.beginPath();
    for (const end of [y + 5, y + size - 5]) pen.lineTo(width - SCROLL_BAR / 2, end);
    pen.stroke();
    pen.globalAlpha = 1;
  }

  // The calls that were last painted, from the top row down.
  callsInSight() {
    return this.rows.filter(({y}) => y >= TRACKS_TOP + TRACK_HEADING).flatMap(({pieces, depth}) =>
      pieces.flatMap(({picture, from, to}) => overlapping(rowOf(picture, depth).calls, from, to)));
  }

  // The topmost dense cell in sight whose name passes a test.
  cellInSight(passes) {
    for (const {pieces, depth} of this.rows)
      for (const {picture, from, to} of pieces)
        for (const run of overlapping(rowOf(picture, depth).runs, from, to))
          for (let time = Math.max(run.start, from); time < Math.min(run.end, to); time += picture.cell)
            if (passes(cellAt(picture, run, time).name)) return cellAt(picture, run, time);
    return null;
  }

  timeAt(x) {
    return this.painter.from + x / this.painter.scale;
  }

  // What was last painted at a point: {kind, ...}, with a `track` if it lies in one.
  find(x, y) {
    const time = this.timeAt(x), slack = SLACK / this.painter.scale;
    if (y < TRACKS_TOP) return {kind: y < STRIP_HEIGHT ? 'strip' : 'ruler'};
    if (y >= TRACKS_TOP + this.room) {
      const [item] = this.view.axis.instructions.between(this.view.focusTid(), time, time);
      return item ? {kind: 'item', item} : {kind: 'nothing'};
    }
    if (x > this.width - SCROLL_BAR && this.handle()) return {kind: 'scroll'};
    const placed = this.headings.filter(other => other.y <= y).pop();
    if (!placed) return {kind: 'nothing'};
    const {track} = placed, gap = placed.gaps.find(({start}) => Math.abs(start - time) <= 2 * slack);
    // A strand moves between threads, so its title selects none.
    const isOnTitle = !track.strand && x > TOGGLE_WIDTH && x < placed.titleEnd + 6;
    if (y < placed.y + TRACK_HEADING) return {kind: gap ? 'gap' : isOnTitle ? 'title' : 'toggle', track, gap};
    const row = this.rows.find(other => other.track === track && y >= other.y && y < other.y + other.height);
    if (row && row.height < CALL_ROW) return {kind: 'toggle', track, call: (this.findInRow(row, time, slack) || {}).call};
    return {kind: 'nothing', track, ...row && this.findInRow(row, time, slack)};
  }

  findInRow({pieces, depth}, time, slack) {
    const {picture} = pieces.find(({from, to}) => from <= time && time <= to) || {};
    if (!picture) return null;
    const {calls, runs} = rowOf(picture, depth);
    const run = overlapping(runs, time, time).find(({end}) => end > time);
    const call = overlapping(calls, time, time).pop() || !run && overlapping(calls, time - slack, time + slack).pop();
    return call ? {kind: 'call', call} : run && {kind: 'cell', cell: cellAt(picture, run, time)};
  }
}
