// What the mouse, the wheel and fingers do on the timeline, and its tooltip.
/* global health, selection, showTip, make, muted, count, counted, ticks, callText, callFacts, lineText,
   trackTitle, pointText, CALL_ROW */
/* exported TimelinePointer */
const DRAG_PIXELS = 4, CELL_ZOOM = 16;

class TimelinePointer {
  constructor(view) {
    const {element} = view.canvas;
    this.view = view;
    this.canvas = view.canvas;
    this.fingers = new Map();
    element.onpointerdown = event => this.press(event);
    element.onpointermove = event => this.move(event);
    element.onpointerup = event => this.release(event);
    element.onpointercancel = event => this.drop(event);
    element.onpointerleave = () => this.hover(null);
    element.onclick = event => this.click(event);
    element.addEventListener('wheel', event => this.wheel(event), {passive: false});
    document.addEventListener('keydown', event => event.key.length > 1 && this.place && this.hover(null), true);
  }

  placeOf({clientX, clientY}) {
    const {left, top} = this.canvas.element.getBoundingClientRect();
    return {x: clientX - left, y: clientY - top, clientX, clientY};
  }

  // Zooming by key keeps what is under the pointer in place.
  anchor() {
    return this.place ? this.place.x / this.canvas.width : undefined;
  }

  press(event) {
    if (event.button || !this.view.isReady) return;
    const place = this.placeOf(event), {kind, track} = this.canvas.find(place.x, place.y);
    const mode = ['strip', 'scroll'].includes(kind) ? kind : kind === 'ruler' || event.shiftKey ? 'range' : 'pan';
    this.fingers.set(event.pointerId, place);
    this.grip = {...place, mode, track, time: this.canvas.timeAt(place.x), top: this.view.top};
    this.hasDragged = this.fingers.size > 1;
    this.canvas.element.setPointerCapture(event.pointerId);
    if (mode === 'scroll') {
      const {y, size, gearing} = this.canvas.handle();
      if (place.y < y || place.y > y + size) this.view.scrollTo(this.grip.top += (place.y - y - size / 2) * gearing);
    }
  }

  move(event) {
    const place = this.placeOf(event), {grip} = this, before = this.fingers.get(event.pointerId);
    if (!before) return this.hover(place);
    this.fingers.set(event.pointerId, place);
    if (this.fingers.size > 1) return this.pinch(before, place, [...this.fingers.values()].find(other => other !== place));
    this.hasDragged = this.hasDragged || Math.hypot(place.x - grip.x, place.y - grip.y) > DRAG_PIXELS;
    if (!this.hasDragged || grip.mode === 'pinch') return undefined;
    this.hover(null);
    return this.drag(grip, place);
  }

  pinch(before, after, other) {
    const gap = finger => Math.max(Math.abs(finger.x - other.x), 20);
    this.grip.mode = 'pinch';
    this.view.zoom(gap(before) / gap(after), other.x / this.canvas.width);
  }

  drag(grip, {x, y}) {
    const {view, canvas} = this, {camera} = view.axis;
    if (grip.mode === 'pan') {
      view.look(grip.time - x * camera.span / canvas.width, camera.span);
      view.scrollTo(grip.top + grip.y - y);
    } else if (grip.mode === 'scroll') {
      view.scrollTo(grip.top + (y - grip.y) * canvas.handle().gearing);
    } else if (grip.mode === 'range') {
      const time = canvas.timeAt(Math.min(Math.max(x, 0), canvas.width));
      view.dragged = {from: Math.floor(Math.min(time, grip.time)), to: Math.ceil(Math.max(time, grip.time))};
      view.draw();
    } else {
      // In the strip, a drag moves the part in sight, or marks one out while all is in sight.
      const [start, end] = [grip.x, x].map(along => this.stripTime(along)).sort((a, b) => a - b);
      grip.isMarking = grip.isMarking || camera.isWhole;
      if (grip.isMarking) view.look(start, end - start);
      else view.look(this.stripTime(x) - camera.span / 2, camera.span);
    }
  }

  stripTime(x) {
    const {first, whole} = this.view.axis.camera;
    return first + Math.min(Math.max(x / this.canvas.width, 0), 1) * whole;
  }

  release(event) {
    const {dragged} = this.view;
    this.drop(event);
    if (dragged) this.view.selectRange(dragged, this.grip.track);
  }

  drop(event) {
    this.fingers.delete(event.pointerId);
    this.view.dragged = null;
    this.view.draw();
  }

  click(event) {
    if (this.hasDragged || !this.view.isReady) return;
    const {view} = this, {camera} = view.axis, {x, y} = this.placeOf(event), found = this.canvas.find(x, y);
    // The first click may have opened the panel, which moves the calls.
    if (event.detail === 2 && this.clicked === 'call') return view.fitChosen();
    if (event.detail === 2 && this.clicked === 'cell' && found.kind !== 'cell') return;
    this.clicked = found.kind;
    view.focusTrack = found.track || view.focusTrack;
    const zoomIn = () => view.jump(() => camera.zoom(1 / CELL_ZOOM, x / this.canvas.width, true));
    const action = {
      call: () => view.choice.choose(found.call),
      cell: zoomIn,
      gap: zoomIn,
      item: () => view.choice.chooseItem(found.item),
      title: () => selection.setThread(selection.get().tid === found.track.tid ? null : found.track.tid),
      toggle: () => view.fold(view.axis.layout.toggled(found.track), found.track),
      strip: () => view.look(this.stripTime(x) - camera.span / 2, camera.span, true),
    }[found.kind];
    if (action) action();
    view.draw();
  }

  // A pinch on a touch pad comes as a wheel with Ctrl, in much smaller steps than a mouse's.
  wheel(event) {
    if (!this.view.isReady) return;
    const {view, canvas} = this, {camera} = view.axis, unit = [1, CALL_ROW, canvas.room][event.deltaMode];
    const across = unit * (event.deltaX || event.shiftKey && event.deltaY), down = event.shiftKey ? 0 : unit * event.deltaY;
    const isPinch = event.ctrlKey || event.metaKey, {x, y} = this.place = this.placeOf(event), {kind, track} = canvas.find(x, y);
    event.preventDefault();
    if (Math.abs(across) > Math.abs(down)) {
      view.look(camera.from + across * camera.span / canvas.width, camera.span);
    } else if (isPinch || !canvas.handle() || ['strip', 'ruler'].includes(kind)) {
      view.focusTrack = track || view.focusTrack;
      view.zoom(Math.exp(down / (isPinch && Math.abs(down) < 40 ? 80 : 220)), x / canvas.width);
    } else {
      view.scrollTo(view.top + down);
    }
  }

  hover(place) {
    this.place = place;
    this.showTip();
  }

  // Each painting calls this too, as what lies under a still pointer may have changed.
  showTip() {
    const found = this.place && this.view.isReady ? this.canvas.find(this.place.x, this.place.y) : {};
    const cursors = {cell: 'zoom-in', ruler: 'text', strip: 'ew-resize', nothing: '', scroll: ''};
    this.canvas.element.style.cursor = found.kind in cursors ? cursors[found.kind] : 'pointer';
    showTip(this.describe(found), this.place);
  }

  describe({kind, call, cell, gap, item, track}) {
    const {axis} = this.view, title = (text, className = '') => make('b', {className}, text);
    const when = time => pointText(axis, time, Math.max(axis.camera.span / 1000, 1));
    switch (kind) {
    case 'call':
      return [title(callText(call)), callFacts(axis, call, when(call.start)), call.name.image && muted(call.name.image)];
    case 'cell':
      return [
        title(`${cell.calls ? counted(cell.calls, 'short call') : 'Part of a call'} in ${ticks(axis, cell.end - cell.start)}`),
        make('span', {}, muted(cell.calls > 1 ? 'Such as ' : ''), cell.name.text),
        muted(`They fill ${cell.cover}% of that. Click to zoom in.`),
      ];
    case 'gap':
      return [title(`Gap: ${health.gapTexts[gap.code]}`, 'worse'),
        make('span', {}, `at ${when(gap.start)}`, axis.isTime && `, id ${count(gap.id)}`),
        gap.count > 1 && muted(`and ${count(gap.count - 1)} more near it`)];
    case 'item':
      return [make('code', {}, item.text), item.name && make('span', {}, item.name.text),
        muted([`id ${count(item.id)}`, item.address, lineText(item)].filter(Boolean).join(' · '))];
    case 'toggle':
      return call && [title(callText(call)), callFacts(axis, call, when(call.start)), muted('Click to expand the track.')];
    case 'title':
      return [title(trackTitle(track)), muted('Click to select this thread for the other views.')];
    default:
      return null;
    }
  }
}
