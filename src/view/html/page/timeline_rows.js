// Paints one row of the timeline: its dense cells, and its calls over them.
/* global state, search, dimmed, cut, overlapping, rowOf */
/* exported RowPainter, callColour, callText, pixelOf */
const CALL_HUES = [10, 20, 28, 36, 45, 100, 160, 182, 200, 215, 250], CALL_INK = '#17191e';
const isSystemCall = name => name.exact.startsWith('sys_'), isWait = name => name.exact === '[suspended]';
const callText = call => call.name.text + (call.values || '');

// A colour as an image holds it on a little-endian machine, without its opacity.
const pixelOf = ([red, green, blue]) => blue << 16 | green << 8 | red;

function channelsOf(hue, saturation, lightness) {
  return [0, 8, 4].map(offset => {
    const turn = (offset + hue / 30) % 12, reach = saturation * Math.min(lightness, 1 - lightness);
    return Math.round(255 * (lightness - reach * Math.max(Math.min(turn - 3, 9 - turn, 1), -1)));
  });
}

// Each function has a colour of its own, so that what repeats can be seen. System calls are slate, and waits are faint.
function callColour(name) {
  const {isDark} = state, known = isDark ? name.darkCall : name.lightCall;
  if (known) return known;
  const hash = [...name.exact].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) % 65521, 7);
  const hue = CALL_HUES[hash % CALL_HUES.length], shade = (hash >> 5) % 3 * 0.035;
  const saturation = (hue < 60 ? 0.92 : hue < 190 ? 0.42 : 0.62) * (isDark ? 0.78 : 1);
  const [channels, ink] = isSystemCall(name) ? [channelsOf(220, 0.2, isDark ? 0.42 : 0.36), '#fff']
    : isWait(name) ? [channelsOf(220, 0.1, isDark ? 0.2 : 0.92), isDark ? '#989fad' : '#666b76']
      : [channelsOf(hue, saturation, (isDark ? 0.6 : 0.7) + shade), CALL_INK];
  return name[isDark ? 'darkCall' : 'lightCall'] = {pixel: pixelOf(channels), ink, css: `rgb(${channels})`};
}

// The caller sets `from`, `scale` (pixels to a tick), `width` and `colours` before it paints.
class RowPainter {
  constructor(pen) {
    this.pen = pen;
    this.lines = document.createElement('canvas');
    this.widths = new Map();
  }

  x(time) {
    return (time - this.from) * this.scale;
  }

  // A call is never so narrow that it vanishes.
  extent({start, end}) {
    const left = Math.max(this.x(start), -4);
    return [Math.min(left, this.width - 2), Math.max(Math.min(this.x(end), this.width + 4) - left, 2)];
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  // Returns the width that the whole text needs.
  write(colour, text, x, y, room = Infinity) {
    if (this.widths.size > 20000) this.widths.clear();
    if (!this.widths.has(text)) this.widths.set(text, this.pen.measureText(text).width);
    const width = this.widths.get(text), length = Math.floor(text.length * room / width) - 2;
    this.pen.fillStyle = colour;
    if (width <= room) this.pen.fillText(text, x, y);
    else if (length > 1) this.pen.fillText(cut(text, length), x, y, room);
    return width;
  }

  // A row is {track, depth, y, height, pieces}. Returns whether any dense cell was drawn, and notes whether any match was.
  paint(rows) {
    this.hasMatch = false;
    const hasDense = this.paintDense(rows);
    for (const row of rows) if (row.height > 4) for (const piece of row.pieces) this.paintCalls(row, piece);
    return hasDense;
  }

  // There can be 30,000 cells in sight. They are written into an image with a line for each row, which is then stretched.
  // Stripes and a lower height tell them from calls. Thin rows have neither, and have their calls in the image too.
  paintDense(rows) {
    const {lines, width} = this;
    let hasDense = false;
    if (!rows.length) return false;
    if (lines.width !== width || lines.height < rows.length) {
      Object.assign(lines, {width, height: rows.length});
      this.image = new ImageData(width, rows.length);
      this.pixels = new Uint32Array(this.image.data.buffer);
    }
    this.pixels.fill(0);
    const filled = rows.map((row, line) => row.pieces.reduce((any, {picture, from, to}) => {
      const {runs, calls} = rowOf(picture, row.depth), isThin = row.height <= 4;
      // A wide cell can reach beyond the track's own ends.
      const {first, last} = row.track, start = Math.max(from, first), end = Math.min(to, last + 1);
      const inSight = start < end ? overlapping(runs, start, end) : [];
      for (const run of inSight) this.writeRun(line, picture, run, start, end, !isThin);
      if (isThin)
        for (const call of overlapping(calls, from, to))
          this.writePixels(line, Math.max(call.start, from), Math.min(call.end, to), call.name, 255, false);
      hasDense = hasDense || inSight.length > 0;
      return any || isThin || inSight.length > 0;
    }, false));
    lines.getContext('2d').putImageData(this.image, 0, 0);
    this.pen.imageSmoothingEnabled = false;
    rows.forEach(({y, height}, line) => {
      const inset = height > 4 ? 2 : 0;
      if (filled[line]) this.pen.drawImage(lines, 0, line, width, 1, 0, y + inset, width, height - 2.5 * inset);
    });
    return hasDense;
  }

  writeRun(line, {cell, dense, names}, run, from, to, isStriped) {
    const end = Math.min(run.end, to);
    let index = Math.max(Math.floor((from - run.start) / cell), 0);
    for (let start = run.start + index * cell; start < end; start += cell, index++) {
      const at = run.at + 3 * index;
      this.writePixels(line, Math.max(start, from), Math.min(start + cell, end), names[dense[at]],
        95 + 16 * Math.sqrt(dense[at + 2]), isStriped);
    }
  }

  // Where several things share a pixel, the strongest shows: a match, or else the fullest cell.
  writePixels(line, start, end, name, opacity, isStriped) {
    const {pixels, width} = this, isMatch = search.isOn && search.matches(name), offset = line * width;
    if (isMatch) this.hasMatch = true;
    const colour = isMatch ? this.colours.matchPixel : callColour(name).pixel;
    const left = Math.min(Math.round(this.x(start)), width - 1), right = Math.max(Math.round(this.x(end)), left + 1);
    const full = Math.round(isMatch ? 255 : search.isOn ? opacity / 5 : opacity), faint = isStriped ? full / 3 | 0 : full;
    for (let x = left; x < right && x < width; x++) {
      const shade = x % 3 === 2 ? faint : full;
      if (shade >= pixels[offset + x] >>> 24) pixels[offset + x] = shade << 24 | colour;
    }
  }

  // A call that spans two pieces is in both, and is painted once. Of many calls in one pixel, only the first is.
  paintCalls(row, {picture, from, to}) {
    let painted = -Infinity;
    for (const call of overlapping(rowOf(picture, row.depth).calls, from, to)) {
      const [x, width] = this.extent(call);
      if (x + width < painted + 0.5 && !search.matches(call.name)) continue;
      if (row.pieces.length > 1) {
        row.seen = row.seen || new Set();
        if (row.seen.has(`${call.tid} ${call.id}`)) continue;
        row.seen.add(`${call.tid} ${call.id}`);
      }
      painted = x + width;
      this.paintCall(call, x, row.y, width, row.height - 1);
    }
  }

  // A call that runs past both edges only says where the view is, so it is paler than those that can be seen to end.
  paintCall(call, x, y, width, height) {
    const {pen, colours} = this, isDim = dimmed(call.name), isMatch = search.matches(call.name);
    const {css, ink} = isMatch ? {css: colours.match, ink: state.isDark ? CALL_INK : '#fff'} : callColour(call.name);
    const isPale = isDim || width >= this.width + 8 && !isMatch;
    if (isMatch) this.hasMatch = true;
    if (isPale) pen.globalAlpha = isDim ? 0.2 : 0.33;
    this.block(css, x, y, width, height);
    if (isPale) pen.globalAlpha = isDim ? 0.6 : 1;
    if (width > 36) this.write(isPale ? colours.ink : ink, callText(call), Math.max(x, 0) + 5, y + height / 2 + 1, width - 12);
    if (isPale) pen.globalAlpha = 1;
  }

  // Whole pixels are sharp, and much quicker to fill.
  block(colour, x, y, width, height) {
    const left = Math.round(x), size = Math.round(x + width) - left;
    this.fill(colour, left, y, size > 2 ? size - 1 : size, height);
  }
}
