// The flame graph, upright or inverted, of one profile or of a diff.
/* global heading, state, address, search, FramesView, START_UP, byId, make, muted, counted, percent, cost, change, Stage, ROW,
   imageColour, nameColour */
/* exported FlameView */
const FLAME_MARGIN = 10, FAINTEST_BLOCK = 0.1, NARROWEST_FRAME = 3, READABLE_FRAME = 40; // In pixels.
const CALLERS_IN_SIGHT = 2;

function diffColour(growth) {
  const strength = Math.sqrt(Math.min(Math.abs(growth), 1));
  const lightness = state.isDark ? 70 - 6 * strength : 91 - 22 * strength;
  return `hsl(${growth > 0 ? 4 : 210}, ${95 * (state.isDark ? strength : Math.sqrt(strength))}%, ${lightness}%)`;
}

// A row has blocks. One is a frame, or is dense: it stands for all that is too narrow below the frame `caller` at that depth.
function flameRows(zoomed, least) {
  const rows = [], pending = [{frame: zoomed, start: 0, size: zoomed.size}];
  const put = (depth, block) => (rows[depth] = rows[depth] || []).push(block);
  for (let frame = zoomed.parent; frame; frame = frame.parent) put(frame.depth, {frame, start: 0, size: zoomed.size});
  while (pending.length) {
    const block = pending.pop(), caller = block.frame;
    let {start} = block, narrow = caller.children.filter(child => child.size < least), {leftOut} = caller;
    put(caller.depth, block);
    for (const frame of caller.children.filter(child => child.size >= least)) {
      pending.push({frame, start, size: frame.size});
      start += frame.size;
    }
    for (let depth = caller.depth + 1; narrow.length || leftOut; depth++) {
      const dense = {caller, start, size: leftOut, leftOut, frames: narrow, matched: 0};
      leftOut = 0;
      for (const frame of narrow) {
        dense.size += frame.size;
        dense.matched += frame.isMatch ? frame.size : 0;
        leftOut += frame.leftOut;
      }
      if (dense.matched || dense.size >= least * FAINTEST_BLOCK / NARROWEST_FRAME) put(depth, dense);
      narrow = narrow.flatMap(frame => frame.children);
    }
  }
  return rows;
}

class FlameView extends FramesView {
  constructor(section) {
    super(section);
    Object.assign(this.keys, {
      ArrowUp: () => this.select(this.selected.parent),
      ArrowDown: () => this.select(this.selected.children[0]),
      ArrowLeft: () => this.select(this.sibling(-1)),
      ArrowRight: () => this.select(this.sibling(1)),
      Enter: () => this.zoom(this.selected),
      Escape: () => this.zoom(this.root),
    });
    this.stage = new Stage(section, this);
    byId('flame-reset').onclick = this.keys.Escape;
    byId('widths-label').hidden = !state.isDiff;
    byId('widths').onchange = event => {
      address.go({widths: event.target.value});
      this.stage.canvas.focus({focusVisible: false});
    };
  }

  show(target) {
    const widths = ['before', 'after'].includes(address.get('widths')) ? address.get('widths') : 'both';
    const before = this.zoomed;
    byId('widths').value = widths;
    this.prepare(state.isDiff ? widths : 'before');
    const wanted = this.targetFrame(target);
    this.setZoom(wanted || this.frameOf('zoom'));
    this.select(wanted || this.frameOf('frame'), this.zoomed !== before);
    if (target.name && !wanted) this.showMissing(target.name);
    this.showLegend();
  }

  showLegend() {
    const keys = state.isDiff ? [[diffColour(-1), 'less after'], [diffColour(0), 'the same'], [diffColour(1), 'more after']]
      : state.images.slice(0, 4).filter(Boolean).map(image => [imageColour(image), image]);
    byId('legend').replaceChildren(
      ...search.isOn ? [] : keys.map(([colour, text]) => make('span', {}, make('i', {style: `background: ${colour}`}), text)),
      make('span', {}, make('i', {className: 'dense'}), 'too narrow to draw'));
  }

  zoom(frame) {
    address.go({zoom: this.keyOf(frame), frame: this.keyOf(frame)});
  }

  choose({frame, caller, frames}) {
    this.zoom(frame || (caller === this.zoomed ? frames[0] || caller : caller));
  }

  setZoom(frame) {
    this.zoomed = frame;
    address.amend({zoom: this.keyOf(frame)});
    byId('flame-reset').disabled = frame === this.root;
    this.stage.measure();
    this.layOut();
  }

  layOut() {
    this.width = this.stage.width - 2 * FLAME_MARGIN;
    this.rows = flameRows(this.zoomed, this.zoomed.size * NARROWEST_FRAME / Math.max(this.width, 100));
    this.stage.setHeight(this.rows.length * ROW + 2 * FLAME_MARGIN);
  }

  blockOf(frame) {
    return (this.rows[frame.depth] || []).find(block => block.frame === frame);
  }

  // Zooms to the outermost caller under which a frame is wide enough to read.
  zoomAround(frame) {
    let around = frame;
    while (around.parent && frame.size * this.width >= around.parent.size * READABLE_FRAME) around = around.parent;
    this.setZoom(around);
  }

  goToMatch(frame) {
    this.zoomAround(frame);
    this.select(frame);
  }

  sibling(step) {
    const all = this.selected.parent ? this.selected.parent.children : [];
    return all[all.indexOf(this.selected) + step];
  }

  // After a zoom the frame goes to the top, if that is needed to show its callees.
  select(frame, isNewZoom) {
    if (!frame) return;
    if (!this.blockOf(frame)) this.zoomAround(frame);
    const isNew = frame !== this.selected;
    this.showSelected(frame, 'tree');
    this.stage.measure();
    if (isNewZoom) this.stage.scrollTo((this.zoomed.depth - CALLERS_IN_SIGHT) * ROW);
    if (isNew) this.stage.reveal(FLAME_MARGIN + frame.depth * ROW);
    this.stage.draw();
  }

  describe(item) {
    if (!item.caller) return super.describe(item.frame || item);
    const {frames, leftOut, size, caller} = item, matches = frames.filter(frame => frame.isMatch).length;
    const parts = [frames.length && `${counted(frames.length, 'frame')} too narrow to draw`,
      leftOut && (caller.depth === this.answer.depthLimit ? 'deeper levels' : `frames below ${cost(this.answer.threshold)}`)];
    return [
      make('b', {}, parts.filter(Boolean).join(', and ')),
      muted(`under ${caller.name.text}`),
      make('span', {}, muted('Total '), `${state.isDiff ? '' : cost(size)} (${percent(size, this.root.size)})`),
      matches && make('span', {}, counted(matches, 'match', 'matches')),
    ].filter(Boolean);
  }

  extent({start, size}) {
    const scale = this.width / this.zoomed.size;
    return [FLAME_MARGIN + start * scale, size * scale];
  }

  find(x, y) {
    return this.rows && (this.rows[Math.floor((y - FLAME_MARGIN) / ROW)] || []).find(block => {
      const [left, width] = this.extent(block);
      return x >= left && x < left + Math.max(width, 1);
    });
  }

  colour(frame) {
    if (frame.isMatch) return this.stage.colours.match;
    if (!state.isDiff) return frame.parent && frame.name !== START_UP ? nameColour(frame.name) : diffColour(0);
    return diffColour(change(frame.total, frame.after) / Math.max(frame.total, frame.after * heading.scale, 1));
  }

  paintRow(row, y) {
    const stage = this.stage;
    for (const block of row) {
      const [x, width] = this.extent(block), {frame} = block;
      const isDim = search.isOn ? !frame || !frame.isMatch : frame && frame.depth < this.zoomed.depth;
      if (frame) stage.block(this.colour(frame), frame.name.text, x, y, width, isDim);
      else stage.hatch(x, y, width, isDim);
      if (frame === this.selected && frame.parent) stage.outline(x, y, width);
    }
    // However narrow a match is, it has a mark that no neighbour covers.
    for (const {start, matched} of row.filter(block => block.matched)) {
      const [x, width] = this.extent({start, size: matched});
      stage.fill(stage.colours.match, x, y, Math.max(width, NARROWEST_FRAME), ROW - 1);
    }
  }

  paint() {
    if (!this.rows) return;
    if (this.width !== this.stage.width - 2 * FLAME_MARGIN) this.layOut();
    this.rows.forEach((row, depth) => {
      const y = FLAME_MARGIN + depth * ROW;
      if (this.stage.isInSight(y)) this.paintRow(row, y);
    });
  }
}
