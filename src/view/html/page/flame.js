// The flame graph, upright or inverted, of one profile or of a diff.
/* global data, isDiff, names, state, byId, make, records, percent, cost, change, changeText, changeClass,
   Stage, ROW, images, imageColour, nameColour, dimmed, sourceButton */
/* exported FlameView */
const FLAME_MARGIN = 10;

// A diff's frames have `total` and `self` for before, and `after` and `selfAfter`.
function flameTree(section, hasSelf) {
  const keys = ['parent', 'name', 'total', isDiff && 'after', hasSelf && 'self', hasSelf && isDiff && 'selfAfter'];
  const root = {name: -1, total: data.totals[0], after: data.totals[1], depth: 0, children: []};
  const frames = [root].concat(records(section.frames, keys.filter(Boolean)));
  for (const frame of frames.slice(1)) {
    frame.parent = frames[frame.parent];
    frame.depth = frame.parent.depth + 1;
    frame.children = [];
    frame.parent.children.push(frame);
  }
  return frames;
}

function diffColour(growth) {
  const strength = Math.sqrt(Math.min(Math.abs(growth), 1));
  const lightness = state.isDark ? 70 - 6 * strength : 91 - 22 * strength;
  return `hsl(${growth > 0 ? 4 : 210}, ${95 * (state.isDark ? strength : Math.sqrt(strength))}%, ${lightness}%)`;
}

class FlameView {
  constructor(section) {
    this.trees = [];
    this.isInverted = false;
    this.keys = {
      ArrowUp: () => this.select(this.selected.parent),
      ArrowDown: () => this.select(this.selected.children.find(child => child.size)),
      ArrowLeft: () => this.select(this.sibling(-1)),
      ArrowRight: () => this.select(this.sibling(1)),
      Enter: () => this.choose(this.selected),
      Escape: () => this.choose(this.frames[0]),
      i: () => this.invert(),
    };
    this.stage = new Stage(section, this);
    byId('invert').onclick = this.keys.i;
    byId('flame-reset').onclick = this.keys.Escape;
    byId('widths-label').hidden = !isDiff;
    byId('widths').onchange = () => this.load();
    this.load();
  }

  invert() {
    this.isInverted = !this.isInverted;
    byId('invert').setAttribute('aria-pressed', this.isInverted);
    this.load();
    this.update();
  }

  load() {
    const index = Number(this.isInverted), section = index ? data.inverted : data.flame;
    const widths = isDiff ? byId('widths').value : 'before';
    this.frames = this.trees[index] = this.trees[index] || flameTree(section, !index);
    for (const frame of this.frames)
      frame.size = (widths === 'after' ? 0 : frame.total) + (widths === 'before' ? 0 : frame.after * data.scale);
    byId('flame-note').textContent = [
      index ? 'The first row is where the cost fell; callers are below.' : 'Callees are below their callers.',
      section.threshold > 1 ? `Frames below ${cost(section.threshold)} are left out.` : '',
      section.depthLimit ? `Only ${section.depthLimit} levels are shown.` : '',
    ].join(' ');
    this.choose(this.frames[0]);
  }

  // A stack counts once, however many of its frames match.
  matchedShare() {
    let size = 0;
    for (const frame of this.frames.slice(1)) {
      frame.isMatched = frame.parent.isMatched || state.matches[frame.name];
      if (frame.isMatched && !frame.parent.isMatched) size += frame.size;
    }
    const isWhole = (this.isInverted ? data.inverted : data.flame).threshold === 1;
    return `Matches: ${isWhole ? '' : 'at least '}${percent(size, this.frames[0].size)} of the total`;
  }

  update(name) {
    const keys = isDiff ? [[diffColour(-1), 'less after'], [diffColour(0), 'the same'], [diffColour(1), 'more after']]
      : images.slice(0, 6).filter(Boolean).map(image => [imageColour(image), image]);
    byId('legend').replaceChildren(
      ...keys.map(([colour, text]) => make('span', {}, make('i', {style: `background: ${colour}`}), text)));
    byId('matched').value = state.matches ? this.matchedShare() : '';
    const widest = this.frames.filter(frame => frame.name === name && frame.size).sort((a, b) => b.size - a.size)[0];
    if (widest) this.choose(widest);
    else if (name !== undefined) byId('matched').value = `${names[name].text} is too small to be in this graph`;
    this.stage.draw();
  }

  sibling(step) {
    const all = this.selected.parent ? this.selected.parent.children : [];
    return all[all.indexOf(this.selected) + step];
  }

  // Zooms to a frame. What is too narrow to see is left out of the rows.
  choose(frame) {
    const pending = [frame];
    frame.start = 0;
    this.zoomed = frame;
    this.rows = [];
    for (let caller = frame.parent; caller; caller = caller.parent) this.rows[caller.depth] = [caller];
    while (pending.length) {
      const next = pending.pop();
      (this.rows[next.depth] = this.rows[next.depth] || []).push(next);
      next.children.sort((a, b) => b.size - a.size || (names[a.name].text < names[b.name].text ? -1 : 1));
      next.childrenEnd = next.start;
      for (const child of next.children.filter(({size}) => size * 4000 > frame.size)) {
        child.start = next.childrenEnd;
        next.childrenEnd += child.size;
        pending.push(child);
      }
    }
    this.stage.setHeight(this.rows.length * ROW + 2 * FLAME_MARGIN);
    this.select(frame);
  }

  select(frame) {
    if (!frame || frame.parent && !frame.size) return;
    if (!(this.rows[frame.depth] || []).includes(frame)) {
      this.choose(frame);
      return;
    }
    this.selected = frame;
    byId('flame-detail').replaceChildren(...this.describe(frame), sourceButton(frame.name) || '');
    this.stage.reveal(FLAME_MARGIN + frame.depth * ROW);
    this.stage.draw();
  }

  describe(frame) {
    const name = names[frame.name] || {full: 'all'}, whole = data.totals[0];
    const figure = (label, before, after) => make('span', {}, make('span', {className: 'muted'}, `${label} `),
      isDiff ? [`${cost(before)} → ${cost(after * data.scale)} `,
        make('span', {className: changeClass(change(before, after))}, changeText(before, after))]
        : `${cost(before)} (${percent(before, whole)})`);
    return [
      make('b', {}, name.full),
      name.image && make('span', {className: 'muted'}, name.image),
      figure(this.isInverted && frame.depth === 1 ? 'Self' : 'Total', frame.total, frame.after),
      'self' in frame && figure('Self', frame.self, frame.selfAfter),
    ].filter(Boolean);
  }

  extent(frame) {
    const width = this.stage.width - 2 * FLAME_MARGIN, zoomed = this.zoomed;
    if (frame.depth <= zoomed.depth) return [FLAME_MARGIN, width];
    return [FLAME_MARGIN + width * frame.start / zoomed.size, width * frame.size / zoomed.size];
  }

  find(x, y) {
    return (this.rows[Math.floor((y - FLAME_MARGIN) / ROW)] || []).find(frame => {
      const [left, width] = this.extent(frame);
      return x >= left && x < left + width;
    });
  }

  colour(frame) {
    if (!isDiff) return frame.parent ? nameColour(frame.name) : diffColour(0);
    return diffColour(change(frame.total, frame.after) / Math.max(frame.total, frame.after * data.scale, 1));
  }

  paint() {
    const root = this.frames[0];
    if (this.isInverted && this.zoomed === root && root.size - root.childrenEnd > root.size / 1000) {
      const [x, width] = this.extent({depth: 1, start: root.childrenEnd, size: root.size - root.childrenEnd});
      this.stage.block(diffColour(0), 'functions too small to draw', x, FLAME_MARGIN + ROW, width, true);
    }
    this.rows.forEach((row, depth) => {
      const y = FLAME_MARGIN + depth * ROW;
      for (const frame of this.stage.isInSight(y) ? row : []) {
        const [x, width] = this.extent(frame);
        const isDim = state.matches ? dimmed(frame.name) : depth < this.zoomed.depth;
        this.stage.block(this.colour(frame), depth ? names[frame.name].text : 'all', x, y, width, isDim);
        if (frame === this.selected && depth) this.stage.outline(x, y, width);
      }
    });
  }
}
