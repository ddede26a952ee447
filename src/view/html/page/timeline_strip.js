// The strip above the timeline: the whole trace in small, with the part in sight marked.
// A few tracks have a lane of their calls each. Many are drawn as lines, each from its start to its end.
/* global state, search, RowPainter, STRIP_HEIGHT */
/* exported TimelineStrip */
const STRIP_LINES = 36, STRIP_LANES = 4;

class TimelineStrip {
  constructor(axis) {
    const {tracks} = axis, lines = Math.floor(STRIP_LINES / tracks.length);
    this.axis = axis;
    this.canvas = document.createElement('canvas');
    this.painter = new RowPainter(this.canvas.getContext('2d'));
    this.parts = tracks.length > STRIP_LANES ? [] : tracks.map((track, lane) => ({
      track, top: lane * lines, firstRow: 0, lastRow: Math.max(Math.min(track.depths, lines) - 1, 0), isFixed: true,
      height: Math.max(Math.min(Math.floor(lines / track.depths), 4), 1),
    }));
  }

  sight(width) {
    const {first, whole} = this.axis.camera;
    return {from: first, to: first + whole, width, parts: this.parts};
  }

  // Painted again only when it would differ.
  image(width, colours) {
    const {pictures, camera: {first, whole}, tracks} = this.axis, {painter} = this, sight = this.sight(width);
    const sources = this.parts.map(part => pictures.ranked(part.track, whole / width).find(picture => picture.firstRow === 0 &&
      picture.lastRow >= part.lastRow && picture.from <= first && picture.to >= this.axis.last));
    const inputs = [width, state.isDark, search.text, ...sources];
    if (this.inputs && inputs.every((input, at) => input === this.inputs[at])) return this.canvas;
    this.inputs = inputs;
    Object.assign(this.canvas, {width, height: STRIP_LINES});
    Object.assign(painter, {from: first, scale: width / whole, width, colours});
    painter.paint(this.parts.flatMap(({track, top, lastRow, height}, lane) => Array.from({length: lastRow + 1}, (_, depth) => ({
      track, depth, y: top + depth * height, height,
      pieces: sources[lane] ? [{picture: sources[lane], from: first, to: sight.to}] : [],
    }))));
    if (this.parts.length) return this.canvas;
    const pitch = STRIP_LINES / tracks.length, ink = `rgba(${colours.heat}, ${Math.min(Math.max(1.5 * pitch, 0.01), 0.6)})`;
    for (const track of tracks) {
      const [x, size] = painter.extent({start: track.first, end: track.last});
      painter.fill(ink, x, Math.floor(track.number * pitch), size, Math.max(Math.floor(pitch) - 1, 1));
    }
    return this.canvas;
  }

  paint(painter) {
    const {pen, width, colours} = painter, {first, whole, shown} = this.axis.camera;
    const size = Math.max(shown.span / whole * width, 3), left = Math.min((shown.from - first) / whole * width, width - size);
    pen.drawImage(this.image(width, colours), 0, (STRIP_HEIGHT - STRIP_LINES) / 2);
    if (shown.span < whole) {
      pen.globalAlpha = 0.4;
      painter.fill(colours.card, 0, 0, left, STRIP_HEIGHT);
      painter.fill(colours.card, left + size, 0, width, STRIP_HEIGHT);
      pen.globalAlpha = 1;
      Object.assign(pen, {strokeStyle: colours.accent, lineWidth: 2});
      pen.strokeRect(left, 1, size, STRIP_HEIGHT - 2);
    }
  }
}
