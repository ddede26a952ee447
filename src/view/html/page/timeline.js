// The timeline: each thread's calls along an axis of time or of items, down to single instructions.
// Its keys in the address are axis, look (the part in sight), top, folds, and for the chosen call: call, called and pane.
/* global provider, address, selection, byId, cover, sentence, TimelinePictures, TimelineLayout, TimelineCamera, TimelineStrip,
   TimelineCanvas, TimelinePointer, InstructionRow, LiveCallFinder, ReportCallFinder, CallChoice, callKeys, CALL_STEPS, CALL_ROW,
   TRACK_HEADING, idsBetween, ticksBetween, showAxisFacts, showSightFacts */
/* exported TimelineView */
const NEAR_ITEMS = 10, REMEDY_HEIGHT = 120;

// All that depends on what the axis measures: the answer to `tracks`, and the parts that are built on it.
async function loadAxis(parameter, onchange) {
  const answer = await provider.once('tracks', {axis: parameter});
  if (answer.absent || !answer.tracks.length) return {absent: answer.absent || 'no call was recorded'};
  const axis = {...answer, parameter, tracks: answer.tracks.map((track, number) => ({...track, number}))};
  axis.instructions = new InstructionRow(axis, onchange);
  axis.camera = new TimelineCamera(axis.first, axis.last, axis.instructions.isPossible && axis.isTime ? 1 : 4);
  axis.pictures = new TimelinePictures(axis, onchange);
  axis.strip = new TimelineStrip(axis);
  axis.finder = provider.isLive ? new LiveCallFinder(axis) : new ReportCallFinder(axis);
  axis.hasOther = Boolean(parameter || axis.instructions.isPossible && axis.isTime);
  if (!provider.isLive) await axis.pictures.loadReport();
  axis.layout = new TimelineLayout(axis.tracks, axis.pictures.threshold ? REMEDY_HEIGHT : 0);
  return axis;
}

class TimelineView {
  constructor(section) {
    this.section = section;
    this.axes = new Map();
    this.isReady = false;
    this.top = 0;
    this.canvas = new TimelineCanvas(this, section.querySelector('canvas'));
    this.pointer = new TimelinePointer(this);
    this.choice = new CallChoice(this);
    const pan = share => () => this.look(this.axis.camera.from + share * this.axis.camera.span, this.axis.camera.span, true);
    this.keys = {
      w: () => this.zoom(1 / 2, this.pointer.anchor(), true),
      s: () => this.zoom(2, this.pointer.anchor(), true),
      a: pan(-1 / 5),
      d: pan(1 / 5),
      c: () => this.fold(this.axis.layout.isShutByRule ? 'open' : 'shut'),
      e: () => this.choice.call && this.choice.panel.open('explain'),
      x: () => this.switchAxis(),
      PageUp: () => this.scrollTo(this.top - 0.8 * this.canvas.room),
      PageDown: () => this.scrollTo(this.top + 0.8 * this.canvas.room),
      Home: () => this.jump(() => this.axis.camera.look(0, Infinity, true)),
      Enter: () => this.fitChosen(),
      Escape: () => this.choice.call ? this.choice.choose(null) : selection.hasRange() ? selection.set({}) : this.keys.Home(),
      ...Object.fromEntries(CALL_STEPS.map(({key, way}) => [key, () => this.choice.step(way)])),
    };
    const buttons = {
      'zoom-in': () => this.zoom(1 / 2, undefined, true), 'zoom-out': () => this.zoom(2, undefined, true),
      'timeline-reset': this.keys.Home, 'timeline-fold': this.keys.c,
      'axis-time': () => this.axis.parameter && this.switchAxis(), 'axis-items': () => this.axis.parameter || this.switchAxis(),
    };
    for (const [id, action] of Object.entries(buttons)) byId(id).onclick = () => this.isReady && action();
    new ResizeObserver(() => this.paint()).observe(this.canvas.element.parentElement);
  }

  async axisOf(parameter) {
    if (!this.axes.has(parameter)) this.axes.set(parameter, loadAxis(parameter, () => this.draw()));
    try {
      return await this.axes.get(parameter);
    } catch (error) {
      if (error.status === undefined) throw error;
      this.axes.delete(parameter);
      return {absent: error.message};
    }
  }

  async update({call} = {}) {
    // Other views give a call's start in time.
    if (call) address.amend({axis: null, ...callKeys(call)});
    const turn = this.turn = {isSent: Boolean(call || this.turn && this.turn.isSent)};
    const axis = await this.axisOf(provider.isLive && address.get('axis') === 'items' ? 'items' : undefined);
    if (turn !== this.turn) return;
    this.turn = null;
    this.isReady = !axis.absent;
    cover(this.section, ...axis.absent ? [`Nothing to show: ${sentence(axis.absent)}`] : []);
    if (axis.absent) return;
    if (axis !== this.axis) {
      this.stopAsking();
      this.choice.forget();
      showAxisFacts(this.axis = axis);
    }
    axis.layout.read(address.get('folds'));
    axis.camera.read(address.get('look'));
    this.top = address.number('top') || 0;
    this.canvas.measure();
    this.followThread();
    this.draw();
    await this.choice.follow(turn.isSent);
  }

  leave() {
    this.turn = this.pointer.place = null;
    this.stopAsking();
  }

  stopAsking() {
    if (this.axis) for (const part of ['pictures', 'instructions', 'finder']) this.axis[part].stop();
  }

  stepMatch(direction) {
    this.choice.stepMatch(direction);
  }

  partsInSight() {
    return this.axis.layout.between(this.top, this.top + this.canvas.room);
  }

  // A thread that was selected elsewhere is brought into sight, unless the page has just been opened at some place.
  followThread() {
    const {tid} = selection.get(), {layout, tracks} = this.axis;
    const isNew = this.followed ? tid !== this.followed.tid : !address.get('top');
    const track = isNew && !address.get('call') && tracks.find(other => other.tid === tid);
    this.followed = {tid};
    if (track && !this.partsInSight().some(part => part.track.tid === tid)) this.scrollTo(layout.tops[track.number]);
  }

  // The thread whose instructions are shown: the one last touched if it is in sight, or else the top one.
  focusTid() {
    const inSight = this.partsInSight().map(part => part.track), {call} = this.choice;
    if (!inSight.includes(this.focusTrack)) return (inSight[0] || this.axis.tracks[0]).tid;
    return call && call.track === this.focusTrack ? call.tid : this.focusTrack.tid;
  }

  // The range that is selected, or is being, if it is one of this axis and not the chosen call's.
  range() {
    const chosen = selection.get(), isOfIds = this.axis.parameter || !this.axis.isTime && 'fromId' in chosen;
    const {from, to} = isOfIds ? {from: chosen.fromId, to: chosen.toId + 1} : chosen;
    return this.dragged || (from <= to && !this.choice.isSelected ? {from, to} : null);
  }

  // Ids are one thread's own. A range of time keeps a selected thread, unless that came with a call.
  selectRange({from, to}, track) {
    const {tid, fromId} = selection.get();
    selection.set(this.axis.parameter ? {tid: track ? track.tid : this.focusTid(), fromId: from, toId: Math.max(to - 1, from)}
      : {tid: fromId === undefined ? tid : null, from, to});
  }

  // The same instructions of one thread stay in sight, and the same call stays chosen.
  async switchAxis() {
    const {axis, choice: {call}} = this, {from, to, isWhole} = axis.camera, parameter = axis.parameter ? undefined : 'items';
    const other = axis.hasOther && await this.axisOf(parameter), tid = this.focusTid();
    if (!other || other.absent) return;
    const range = !isWhole && await (parameter ? idsBetween(other, tid, from, to) : ticksBetween(axis, tid, from, to));
    // Strands are tracks only in time, so with them the two axes have other tracks and depths.
    const isAlike = other.tracks.length === axis.tracks.length, home = other.tracks.find(track => track.tid === tid);
    if (!isAlike) other.layout.read();
    const place = isAlike ? {} : {top: home && other.layout.tops[home.number], folds: null};
    const found = call && await other.finder.find({...call, start: undefined, depth: isAlike ? call.depth : undefined});
    const look = range ? [range.from, Math.max(range.to - range.from, 1)].join() : null;
    if (axis === this.axis) address.go({axis: parameter, look, ...place, ...callKeys(found && found.call)});
  }

  // Brings a call into sight, at a scale at which it can be seen.
  reveal({start, end, track, depth}, glides = true) {
    const {camera, layout} = this.axis, {from, to, span} = camera, length = end - start;
    if (length / span * this.canvas.width < 8) camera.fit(start, end, 1 / 8, glides);
    else if (length < span ? start < from || end > to : start > to || end < from)
      camera.look(start - Math.max(span - length, span / 5) / 2, span, glides);
    if (layout.isShut(track)) this.fold(layout.toggled(track));
    const y = layout.rowTop(track, depth), {room} = this.canvas;
    this.scrollTo(Math.min(Math.max(this.top, y + Math.min(8 * CALL_ROW, room / 2) - room), y - TRACK_HEADING - CALL_ROW));
    this.noteLook();
  }

  // A change of the view that Back undoes.
  jump(move) {
    move();
    address.go({look: this.axis.camera.text()});
  }

  fitChosen(isStep = true) {
    const {call} = this.choice, {from, to} = call ? {from: call.start, to: call.end} : this.range() || {};
    if (from === undefined) return;
    const fit = () => this.axis.camera.fit(from, to, 0.84, isStep);
    if (isStep) this.jump(fit);
    else fit();
    if (call) this.reveal(call, isStep);
  }

  // An item of the chosen call's list. It has its end in time, whatever the axis.
  showItem({id, end}) {
    const {camera, isTime} = this.axis, {length, ids} = this.choice.call;
    const span = Math.min(camera.span, isTime ? Math.min(NEAR_ITEMS * length / ids, 5 * NEAR_ITEMS) : NEAR_ITEMS);
    this.markedId = id;
    this.jump(() => camera.look((isTime ? end : id + 0.5) - span / 2, span, true));
  }

  // `track`, or else the top one, keeps its heading in place.
  fold(text, track = this.partsInSight()[0].track) {
    const {layout} = this.axis, offset = Math.max(layout.tops[track.number] - this.top, 0);
    layout.read(text);
    address.amend({folds: text});
    this.scrollTo(layout.tops[track.number] - offset);
  }

  look(from, span, glides) {
    this.axis.camera.look(from, span, glides);
    this.noteLook();
  }

  // With no anchor, the chosen call stays in place if it is in sight, and else the middle does.
  zoom(factor, anchor, glides) {
    const {camera} = this.axis, {start, end} = this.choice.call || {}, share = ((start + end) / 2 - camera.from) / camera.span;
    camera.zoom(factor, anchor !== undefined ? anchor : share > 0 && share < 1 ? share : 0.5, glides);
    this.noteLook();
  }

  noteLook() {
    address.amend({look: this.axis.camera.text()});
    this.draw();
  }

  scrollTo(top) {
    this.top = Math.round(Math.max(Math.min(top, this.axis.layout.height - this.canvas.room), 0));
    address.amend({top: this.top || null});
    this.draw();
  }

  // However often it is called, the canvas is painted once a frame.
  draw() {
    this.request = this.request || requestAnimationFrame(() => {
      this.request = null;
      this.paint();
    });
  }

  // After what is in sight come the strip's picture, and one of the whole that can stand in during any later move.
  paint() {
    const {canvas, axis} = this;
    canvas.measure();
    if (!this.isReady || !canvas.width || !canvas.height) return;
    const {camera, layout} = axis, {from, to} = camera, whole = axis.strip.sight(canvas.width);
    this.top = Math.max(Math.min(this.top, layout.height - canvas.room), 0);
    const parts = this.partsInSight();
    axis.pictures.want([{from, to, width: canvas.width, parts}, whole, {...whole, parts}]);
    axis.instructions.want(this.focusTid(), from, to);
    camera.advance();
    canvas.paint();
    showSightFacts(axis, canvas);
    if (this.pointer.place) this.pointer.showTip();
    if (camera.glide) this.draw();
  }
}
