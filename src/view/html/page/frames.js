// The tree of frames, and what the flame graph and the tree view do alike with it.
/* global heading, health, state, address, search, CostView, openView, make, button, muted, records, count, counted, percent,
   cost, change, changeText, changeClass */
/* exported FramesView, START_UP, pathKey, functionLinks */
const ALL = {text: 'all', full: 'all', exact: '', image: ''};
const START_UP = {text: '[start-up]', full: '[start-up]', exact: '[start-up]', image: ''};
const FRAME_FIGURES = ['total', 'after', 'self', 'selfAfter'];

// A hash of a call path, from its caller's. It stands for a frame in the address, and is the same in any selection.
function pathKey(callerKey, name) {
  const mix = (sum, value, factor) => Math.imul(sum ^ sum >>> 15 ^ value, factor);
  if (!name.hashes) {
    const codes = [...name.image + name.exact].map(character => character.codePointAt(0));
    name.hashes = [0x85ebca6b, 0x27d4eb2f].map(factor => codes.reduce((sum, code) => mix(sum, code, factor), 1));
  }
  const low = mix(callerKey, name.hashes[0], 0xc2b2ae35), high = mix(callerKey / 2 ** 32 ^ low, name.hashes[1], 0x165667b1);
  return (high >>> 16) * 2 ** 32 + (low >>> 0);
}

// A frame has `total` and `self`, and in a diff `after` and `selfAfter`. Inverted, `self` is of the stacks that end there.
function frameRecords(answer, isInverted) {
  const figures = FRAME_FIGURES.filter((key, at) => (at < 2 || !isInverted) && (state.isDiff || at % 2 === 0));
  const [total, after] = answer.totals || heading.totals;
  const all = [{total, after, key: 0}].concat(records(answer.frames, ['parent', 'name', ...figures]));
  for (const end of records(answer.ends || [], ['frame', 'self', ...state.isDiff ? ['selfAfter'] : []]))
    Object.assign(all[end.frame], {self: end.self, selfAfter: end.selfAfter});
  for (const record of all.slice(1)) {
    record.name = answer.names[record.name];
    record.key = pathKey(all[record.parent].key, record.name);
  }
  return all;
}

// Callers come before their callees. Folding makes all start-up frames one. Their callees of one name then become one
// too, unless frames were left out, which would make such sums wrong.
function frameTree(answer, isInverted, isFolded) {
  const all = frameRecords(answer, isInverted), startUp = new Set(isFolded ? answer.startUp : []);
  const frames = [], byKey = new Map(), byPlace = new Map();
  const add = (parent, name, key) => {
    const depth = parent ? parent.depth + 1 : 0;
    const frame = {parent, name, key, depth, children: [], total: 0, after: 0, self: 0, selfAfter: 0};
    if (parent) parent.children.push(frame);
    frames.push(frame);
    return frame;
  };
  const merge = (parent, name, key) => {
    const place = pathKey(parent.key, name);
    if (!byPlace.has(place)) byPlace.set(place, add(parent, name, key));
    return byPlace.get(place);
  };
  all.forEach((record, number) => {
    const parent = number && all[record.parent].frame, isStartUp = startUp.has(number);
    if (!number) record.frame = add(null, ALL, 0);
    else if (isStartUp) record.frame = merge(frames[0], START_UP, record.key);
    else record.frame = (startUp.size && answer.threshold <= 1 ? merge : add)(parent, record.name, record.key);
    for (const key of FRAME_FIGURES.slice(record.frame === parent ? 2 : 0)) record.frame[key] += record[key] || 0;
    byKey.set(record.key, record.frame);
  });
  return {frames, byKey};
}

// Buttons that show a function in the other views.
function functionLinks(name, views) {
  const titles = {flame: 'Flame graph', tree: 'Tree', functions: 'Function', source: 'Source'};
  return views.filter(view => view !== 'source' || health.path).map(
    view => button(titles[view], () => openView(view, {name}), {className: `to-${view}`}));
}

// A subclass has select(frame), and its section has the controls that this class looks for.
class FramesView extends CostView {
  constructor(section) {
    super(section, 'flame');
    this.controls = Object.fromEntries(['invert', 'start-up', 'matched', 'steps', 'detail', 'limits'].map(
      name => [name, section.querySelector(`.${name}`)]));
    this.keys.i = this.controls.invert.onclick = () => address.go({invert: this.isInverted ? null : 1, zoom: null, frame: null});
    this.controls['start-up'].onclick = () => address.go({startup: address.get('startup') ? null : 1});
    this.controls.steps.append(button('‹', () => this.stepMatch(-1), {title: 'The match before (N)'}),
      button('›', () => this.stepMatch(1), {title: 'The next match (n)'}));
  }

  update(target) {
    this.isInverted = Boolean(address.get('invert'));
    this.question = this.isInverted ? 'inverted' : 'flame';
    return super.update(target);
  }

  load({threshold, depthLimit, startUp = []}) {
    this.built = null;
    this.controls.invert.setAttribute('aria-pressed', this.isInverted);
    this.controls['start-up'].hidden = !startUp.length;
    this.controls.limits.textContent = [
      this.isInverted ? 'The first level is where the cost fell; callers are below.' : 'Callees are below their callers.',
      threshold > 1 ? `Frames below ${cost(threshold)} are left out.` : '',
      depthLimit ? `Only ${depthLimit} levels are shown.` : '',
    ].join(' ');
  }

  // Brings the frames, their sizes and the matches up to date. `widths` is the side of a diff that sizes are of.
  prepare(widths) {
    const isFolded = !address.get('startup'), built = `${isFolded} ${widths}`;
    this.controls['start-up'].setAttribute('aria-pressed', !isFolded);
    if (built !== this.built) {
      const weigh = (before, after) => (widths === 'after' ? 0 : before) + (widths === 'before' ? 0 : after * heading.scale);
      Object.assign(this, {built, searched: null}, frameTree(this.answer, this.isInverted, isFolded));
      this.root = this.frames[0];
      for (const frame of this.frames) frame.size = weigh(frame.total, frame.after);
      for (const frame of this.frames) {
        frame.children = frame.children.filter(child => child.size)
          .sort((a, b) => b.size - a.size || (a.name.text < b.name.text ? -1 : 1));
        const rest = frame.children.reduce((sum, child) => sum - child.size, frame.size - weigh(frame.self, frame.selfAfter));
        const isCut = this.answer.threshold > 1 || frame.depth === this.answer.depthLimit;
        frame.leftOut = isCut && rest > 0.5 ? rest : 0;
      }
    }
    if (this.searched !== search.text) this.findMatches();
  }

  // A stack counts once, however many of its frames match.
  findMatches() {
    this.searched = search.text;
    this.matches = [];
    this.matchedSize = 0;
    for (const frame of this.frames.slice(1)) {
      frame.isMatch = frame.size > 0 && search.matches(frame.name);
      frame.isInMatch = frame.isMatch || frame.parent.isInMatch;
      if (frame.isMatch) this.matches.push(frame);
      if (frame.isMatch && !frame.parent.isInMatch) this.matchedSize += frame.size;
    }
    this.matches.sort((a, b) => b.size - a.size);
  }

  matchText() {
    const {threshold, depthLimit, startUp = [], frames, names} = this.answer, isWhole = threshold <= 1 && !depthLimit;
    const place = this.matches.indexOf(this.selected) + 1, width = 2 + 2 * heading.totals.length;
    if (!search.isOn) return '';
    if (this.matches.length)
      return `${place ? `${count(place)} of ` : ''}${counted(this.matches.length, 'match', 'matches')}: ` +
        `${isWhole ? '' : 'at least '}${percent(this.matchedSize, this.root.size)} of the total`;
    if (startUp.some(number => search.matches(names[frames[(number - 1) * width + 1]]))) return 'Only start-up frames match';
    return isWhole ? 'No match' : 'No match among these frames; Functions has smaller ones';
  }

  // The widest come first.
  stepMatch(direction) {
    const at = this.matches.indexOf(this.selected), all = this.matches.length;
    if (all) this.goToMatch(this.matches[at < 0 && direction < 0 ? all - 1 : (at + direction + all) % all]);
  }

  frameOf(key) {
    const frame = this.byKey.get(parseInt(address.get(key), 36));
    return frame && frame.size ? frame : this.root;
  }

  keyOf(frame) {
    return frame.parent && frame.key.toString(36);
  }

  // The frame that another view asks for: that of a call path, or else a function's widest.
  targetFrame({name, key}) {
    const exact = this.byKey.get(key);
    if (exact && exact.size) return exact;
    return this.frames.filter(frame => frame.name === name && frame.size).sort((a, b) => b.size - a.size)[0];
  }

  showMissing(name) {
    this.controls.matched.value = `${name.text} has no frame here that is large enough to show`;
  }

  describe(frame) {
    const figure = (label, before, after) => make('span', {}, muted(`${label} `),
      state.isDiff ? [`${cost(before)} → ${cost(after * heading.scale)} `,
        make('span', {className: changeClass(change(before, after))}, changeText(before, after))]
        : `${cost(before)} (${percent(before, this.root.total)})`);
    return [
      make('b', {}, frame.name.full),
      frame.name.image && muted(frame.name.image),
      figure(this.isInverted && frame.depth === 1 ? 'Self' : 'Total', frame.total, frame.after),
      !this.isInverted && frame.parent && figure('Self', frame.self, frame.selfAfter),
    ].filter(Boolean);
  }

  showSelected(frame, otherView) {
    const {name, key} = frame, isFunction = name !== ALL && name !== START_UP;
    const other = button(otherView === 'tree' ? 'Tree' : 'Flame graph', () => openView(otherView, {name, key}),
      {className: `to-${otherView}`});
    this.selected = frame;
    address.amend({frame: this.keyOf(frame)});
    this.controls.detail.replaceChildren(...this.describe(frame),
      make('span', {className: 'end'}, other, isFunction && functionLinks(name, ['functions', 'source'])));
    this.controls.matched.value = this.matchText();
    this.controls.steps.hidden = !this.matches.length;
  }
}
