// The row of single instructions, which lies along the timeline's foot at the deepest zooms.
/* global provider, Asker, printable, count, overlapping, callColour, lineText, threadTitle, showFailure */
/* exported InstructionRow, INSTRUCTION_ROW */
const INSTRUCTION_ROW = 72, WIDEST_ITEMS = 600, WIDEST_NS = 400, ITEMS_STALE_MS = 200;

// An item lasts from the end of the one before it to its own. Items that end in one tick share that tick evenly.
function placeItems(items, isTime) {
  for (let first = 0, last = 0; first < items.length; first = ++last) {
    const tick = items[first].end;
    while (isTime && items[last + 1] && items[last + 1].end === tick) last++;
    for (let at = first; at <= last; at++) {
      const item = items[at];
      item.end = isTime ? tick - (last - at) / (last - first + 1) : item.id + 1;
      item.start = !isTime ? item.id : at ? items[at - 1].end : tick - 1;
    }
  }
  return items;
}

class InstructionRow {
  constructor(axis, onchange) {
    this.axis = axis;
    this.onchange = onchange;
    this.asker = new Asker();
    this.isPossible = provider.isLive && axis.hasItems;
  }

  isShown(span) {
    const {isTime, nsPerTick} = this.axis;
    return this.isPossible && (isTime ? span * (nsPerTick || 1) <= WIDEST_NS : span <= WIDEST_ITEMS);
  }

  // Asks with a margin, which holds the items that are only partly in sight; and without, if there were too many.
  want(tid, from, to) {
    const {known, pending} = this, span = to - from;
    const serves = range => range && range.tid === tid && range.from <= from && range.to >= to;
    const isSame = range => serves(range) && range.from === Math.floor(from) && range.to === Math.ceil(to);
    this.wanted = [tid, from, to];
    if (!this.isShown(span) || serves(pending) || (known && known.isCut ? isSame(known) : serves(known))) return;
    clearTimeout(this.timer);
    const patience = pending ? pending.since + ITEMS_STALE_MS - performance.now() : 0;
    const margin = serves(known) ? 0 : span / 4 + 4;
    if (patience > 0) this.timer = setTimeout(() => this.want(...this.wanted), patience);
    else this.ask({tid, from: Math.max(Math.floor(from - margin), 0), to: Math.ceil(to + margin)});
  }

  async ask(range) {
    this.pending = {...range, since: performance.now()};
    this.known = await this.asker.ask('instructions', {...range, axis: this.axis.parameter}).then(({items, isCut, names}) => ({
      ...range, isCut,
      items: placeItems(items.map(item => ({...item, tid: range.tid, text: printable(item.text), name: names[item.name]})),
        this.axis.isTime),
    }), error => {
      showFailure(error.message);
      return {...range, items: []};
    });
    this.pending = null;
    this.want(...this.wanted);
    this.onchange();
  }

  stop() {
    clearTimeout(this.timer);
    this.asker.stop();
    this.pending = null;
  }

  between(tid, from, to) {
    return this.known && this.known.tid === tid ? overlapping(this.known.items, from, to) : [];
  }

  paint(painter, tid, top, markedId) {
    const {colours, width, from} = painter, to = from + width / painter.scale;
    const items = this.between(tid, from, to).filter(({start, end}) => start < to && end > from);
    const hint = this.known && this.known.isCut ? 'Over 2,000 are in sight: zoom in, or put instructions on the axis.'
      : items.length ? `ids ${count(items[0].id)} to ${count(items[items.length - 1].id)}` : this.pending ? '' : 'None ran here.';
    painter.fill(colours.wash, 0, top, width, INSTRUCTION_ROW);
    painter.fill(colours.line, 0, top, width, 1);
    const titleWidth = painter.write(colours.ink, `Instructions of ${threadTitle(tid)}`, 8, top + 12);
    painter.write(colours.muted, hint, titleWidth + 22, top + 12);
    for (const item of items) this.paintItem(painter, item, top + 22, item.id === markedId);
  }

  // Its mnemonic, its operands and its place, each on a line. A narrow item has only its mnemonic, turned on end.
  paintItem(painter, item, y, isMarked) {
    const {pen, colours} = painter, [x, size] = painter.extent(item), height = INSTRUCTION_ROW - 26;
    const {css} = item.isInstruction ? callColour(item.name) : {css: colours.muted}, left = Math.max(x, 0) + 4;
    const room = x + size - left - 4, letters = Math.floor(room / colours.monoWidth);
    const place = lineText(item) || item.address || '';
    const [mnemonic, ...operands] = item.isInstruction ? item.text.split(' ') : [item.text];
    painter.block(colours.card, x, y, size, height);
    pen.globalAlpha = size > 10 ? 0.3 : 1;
    painter.block(css, x, y, size, height);
    pen.globalAlpha = 1;
    painter.block(css, x, y, size, 2);
    if (isMarked) painter.block(colours.accent, x, y + height - 3, size, 3);
    if (room < 3) return;
    // A text is squeezed a little before it is cut.
    const write = (text, along, down, space) => {
      const most = Math.round(1.25 * space / colours.monoWidth);
      pen.fillText(text.length <= most ? text : `${text.slice(0, most - 1)}…`, along, down, space);
    };
    pen.save();
    Object.assign(pen, {font: colours.mono, fillStyle: colours.ink});
    if (letters < 6) {
      pen.transform(0, 1, -1, 0, left + room / 2, y);
      write(mnemonic, 5, 0, height - 8);
    } else {
      write(mnemonic, left, y + 11, room);
      write(operands.join(' '), left, y + 24, room);
      pen.fillStyle = colours.muted;
      if (place.length <= letters) write(place, left, y + 37, room);
    }
    pen.restore();
  }
}
