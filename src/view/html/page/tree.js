// The flame graph's frames as a table: callers above their callees, the costliest first.
/* global heading, state, address, FramesView, byId, make, button, muted, count, percent, cost, change, changeText, changeClass,
   bar, dimmed, nameColour */
/* exported TreeView */
const TREE_CALLEES = 30, FEWEST_CALLEES = 3, SMALL_CALLEE = 0.02,
  INDENTED_LEVELS = 32, MOST_OPEN_LEVELS = 200, CHAIN_SHARE = 0.005;

class TreeView extends FramesView {
  constructor(section) {
    super(section);
    const move = step => () => this.select(this.listed[this.listed.indexOf(this.selected) + step] || this.selected);
    Object.assign(this.keys, {
      ArrowUp: move(-1),
      ArrowDown: move(1),
      ArrowLeft: () => this.isOpen(this.selected) ? this.toggle(this.selected) : this.select(this.selected.parent),
      ArrowRight: () => this.isOpen(this.selected) ? this.select(this.selected.children[0]) : this.toggle(this.selected),
      Enter: () => this.toggle(this.selected),
      Escape: () => address.go({open: null, frame: null}),
    });
    byId('tree-reset').onclick = this.keys.Escape;
    byId('tree-head').append(...(state.isDiff ? ['Before', 'After', 'Change', 'Self change'] : ['Total', '%', 'Self', '%'])
      .map(title => make('th', {}, title)), make('th', {className: 'text'}, 'Function'));
  }

  // The frames of the critical chain: the path of large frames whose self costs sum to the most.
  // Where frames have no self cost to go by, it follows the costliest callee.
  criticalChain() {
    const isLarge = frame => frame.size > CHAIN_SHARE * this.root.size && frame.depth <= MOST_OPEN_LEVELS;
    const sums = new Map([[null, 0]]), chain = new Set();
    let last = this.root;
    if (this.isInverted || state.isDiff) {
      while (last.children.length && isLarge(last.children[0])) last = last.children[0];
    } else {
      for (const frame of this.frames.filter(isLarge)) {
        sums.set(frame, sums.get(frame.parent) + frame.self);
        if (sums.get(frame) > sums.get(last)) last = frame;
      }
    }
    for (; last; last = last.parent) chain.add(last);
    return chain;
  }

  // The address lists the frames that are not as they start: open off the chain, or closed on it.
  show(target) {
    this.prepare(state.isDiff ? 'both' : 'before');
    this.chain = this.criticalChain();
    this.toggled = new Set((address.get('open') || '').split(',').map(key => this.byKey.get(parseInt(key, 36))));
    this.lengthened = new Map();
    this.rowOf = new Map();
    const wanted = this.targetFrame(target);
    this.select(wanted || this.frameOf('frame'));
    if (target.name && !wanted) this.showMissing(target.name);
  }

  // The selected frame's callers are open whatever the address lists.
  isOpen(frame) {
    const startsOpen = this.chain.has(frame) && frame.children.some(child => this.chain.has(child));
    return !frame.parent || this.callers.has(frame) || startsOpen !== this.toggled.has(frame);
  }

  toggle(frame) {
    const wanted = !this.isOpen(frame);
    if (!frame.parent || !frame.children.length && !frame.leftOut) return;
    this.select(frame);
    this.setOpen(frame, wanted);
    this.list();
    this.select(frame);
  }

  setOpen(frame, wanted) {
    if (this.isOpen(frame) !== wanted && !this.toggled.delete(frame)) this.toggled.add(frame);
    address.amend({open: [...this.toggled].filter(Boolean).map(other => this.keyOf(other)).join(',')});
  }

  goToMatch(frame) {
    this.rowOf.clear();
    this.select(frame);
  }

  select(frame) {
    if (!frame) return;
    const old = this.rowOf.get(this.selected), wereCallers = this.callers || [];
    this.callers = new Set();
    for (let caller = frame.parent; caller; caller = caller.parent) this.callers.add(caller);
    if (old) old.classList.remove('chosen');
    // Moving among the rows closes none of them.
    if (old) for (const caller of wereCallers) this.setOpen(caller, true);
    this.showSelected(frame, 'flame');
    const isListed = this.rowOf.has(frame);
    if (!isListed) this.list();
    this.rowOf.get(frame).classList.add('chosen');
    this.rowOf.get(frame).scrollIntoView({block: isListed ? 'nearest' : 'center'});
  }

  figureCells({total, after, self, selfAfter}) {
    const whole = this.root.total, cell = text => make('td', {}, text);
    const growth = (from, to) => make('td', {className: changeClass(change(from, to))}, changeText(from, to));
    const share = value => bar(cell(percent(value, whole)), value / whole);
    if (state.isDiff)
      return [cell(cost(total)), cell(cost(after * heading.scale)), growth(total, after),
        this.isInverted ? cell() : growth(self, selfAfter)];
    return [cell(cost(total)), share(total), ...self && !this.isInverted ? [cell(cost(self)), share(self)] : [cell(), cell()]];
  }

  // Past so many levels the indentation starts again, and a row says how deep it is.
  nameCell(depth, ...content) {
    const cell = make('td', {className: 'branch'}, depth >= INDENTED_LEVELS && muted(`${depth} `), ...content);
    cell.style.setProperty('--level', depth % INDENTED_LEVELS);
    return cell;
  }

  frameRow(frame) {
    const {name, parent} = frame, canOpen = parent && (frame.children.length || frame.leftOut);
    const twist = make('span', {className: canOpen ? 'twist' : 'leaf', onclick: () => this.toggle(frame)});
    const row = make('tr', {onclick: () => this.select(frame), ondblclick: event => event.target === twist || this.toggle(frame)},
      this.figureCells(frame), this.nameCell(frame.depth, twist,
        name.image && make('i', {style: `background: ${nameColour(name)}`}), make('span', {title: name.full}, name.text),
        parent && name.image !== parent.name.image && !name.text.startsWith(name.image) && muted(` ${name.image}`)));
    if (canOpen) row.setAttribute('aria-expanded', this.isOpen(frame));
    row.classList.toggle('critical', this.chain.has(frame));
    row.classList.toggle('match', Boolean(frame.isMatch));
    row.classList.toggle('dim', dimmed(name));
    this.listed.push(frame);
    this.rowOf.set(frame, row);
    return row;
  }

  // What an open frame's rows do not show: callees past the first few, and those that the answer left out.
  restRow(frame, rest) {
    const size = rest.reduce((sum, child) => sum + child.size, frame.leftOut);
    const lengthen = () => {
      this.lengthened.set(frame, Math.max(10 * (frame.children.length - rest.length), 100));
      this.list();
      this.rowOf.get(this.selected).classList.add('chosen');
    };
    return make('tr', {className: 'muted'}, state.isDiff ? make('td', {colSpan: 4}) : this.figureCells({total: size}),
      this.nameCell(frame.depth + 1, make('span', {className: 'leaf'}), rest.length
        ? button(`${count(rest.length)} more…`, lengthen, {className: 'plain'}) : 'frames that are left out'));
  }

  // Small callees wait behind a row that counts them, unless there is only one.
  calleesAtFirst({children, size}) {
    const large = children.filter(child => child.size >= Math.min(SMALL_CALLEE * size, CHAIN_SHARE * this.root.size)).length;
    const shown = Math.min(Math.max(large, FEWEST_CALLEES), TREE_CALLEES);
    return shown + 1 === children.length ? shown + 1 : shown;
  }

  list() {
    const rows = document.createDocumentFragment(), pending = [this.root];
    this.listed = [];
    this.rowOf = new Map();
    while (pending.length) {
      const next = pending.pop();
      rows.append(next instanceof Node ? next : this.frameRow(next));
      if (next instanceof Node || !this.isOpen(next)) continue;
      const most = this.lengthened.get(next) || this.calleesAtFirst(next);
      const isShown = (child, at) => at < most || this.chain.has(child) || child === this.selected || this.callers.has(child);
      const rest = next.children.filter((child, at) => !isShown(child, at));
      if (rest.length || next.leftOut) pending.push(this.restRow(next, rest));
      for (const child of next.children.filter(isShown).reverse()) pending.push(child);
    }
    byId('tree-rows').replaceChildren(rows);
  }
}
