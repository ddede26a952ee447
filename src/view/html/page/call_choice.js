// The timeline's chosen call, and the steps from it to others. The address has its numbers in `call`.
// Live, the call is also the page's selection. A report could show nothing for that, so there the selection stays.
/* global provider, address, selection, search, printable, CallPanel, CALL_STEPS */
/* exported CallChoice, callKeys */
const CALL_NUMBERS = ['tid', 'id', 'ids', 'start', 'length', 'depth'];
const NO_SELECTION = {tid: null, from: null, to: null, fromId: null, toId: null};

// The name is needed only until the depth is known, and for a call that a report's picture lacks.
function callKeys(call) {
  return {
    call: call && CALL_NUMBERS.map(key => call[key]).join(),
    called: call && (call.isLeftOut || call.depth === undefined) ? call.name.exact : null,
  };
}

function addressedCall() {
  const numbers = (address.get('call') || '').split(',').map(text => /^-?\d+$/.test(text) ? Number(text) : undefined);
  const exact = address.get('called') || '', known = !provider.isLive && provider.names.find(name => name.exact === exact);
  return numbers.length >= 5 && !numbers.slice(0, 5).includes(undefined) && {
    ...Object.fromEntries(CALL_NUMBERS.map((key, at) => [key, numbers[at]])),
    name: known || {exact, full: printable(exact), text: printable(exact), image: ''},
  };
}

// A call that ends on another thread has no range of ids.
function callSelection({tid, id, ids, start, end}) {
  return ids ? {tid, fromId: id, toId: id + ids - 1} : {from: start, to: end};
}

class CallChoice {
  constructor(view) {
    this.view = view;
    this.panel = new CallPanel(view);
    this.forget();
  }

  forget() {
    this.call = this.found = this.key = null;
  }

  get isSelected() {
    return Boolean(this.call) && JSON.stringify(callSelection(this.call)) === JSON.stringify(selection.get());
  }

  // Takes the call that the address names. One that another view has sent is also selected, and brought into sight.
  async follow(isSent) {
    const key = address.get('call'), wanted = addressedCall();
    if (key === this.key && !isSent) return this.complete();
    this.key = null;
    this.view.axis.finder.stop();
    this.take(wanted && await this.view.axis.finder.find(wanted) || null);
    if (!isSent || !this.call) return undefined;
    address.amend({...callKeys(this.call), ...this.selectionKeys(this.call)});
    this.key = address.get('call');
    selection.showChips();
    return this.view.fitChosen(false);
  }

  // A call that was clicked is shown at once, and its stack when that has come.
  async complete() {
    const {call, found} = this;
    this.panel.show(found);
    const more = call && !found.stack && {stack: [], ...await this.view.axis.finder.find(call), call};
    if (more && call === this.call) this.take(more);
  }

  take(found) {
    Object.assign(this, {found, call: found && found.call, key: address.get('call')});
    if (found) this.view.focusTrack = found.call.track;
    this.panel.show(found);
    this.view.canvas.measure();
    this.view.draw();
  }

  selectionKeys(call) {
    if (!provider.isLive) return {};
    return call ? {...NO_SELECTION, ...callSelection(call)} : this.isSelected ? NO_SELECTION : {};
  }

  // `found` has the call's stack, if that is known already. To Back, a run of steps from a call is no step.
  choose(call, found, isStep) {
    const keys = {...callKeys(call), ...this.selectionKeys(call)};
    this.view.axis.finder.stop();
    if (isStep) address.amend(keys);
    address.go(keys);
    this.take(call && (found || {call}));
  }

  visit(call, found, isStep) {
    this.choose(call, found, isStep);
    this.view.reveal(call);
  }

  async step(way) {
    const {axis, canvas} = this.view, [first] = this.call ? [] : canvas.callsInSight();
    if (!this.call) return first && this.visit(first);
    const found = await axis.finder.find(this.call, way), {lack} = CALL_STEPS.find(step => step.way === way);
    if (found) return this.visit(found.call, found, true);
    return this.panel.say(axis.pictures.threshold ? 'This file holds no such call; there may be a short one.' : lack);
  }

  // A report goes through all its matches. A live page goes to one in sight, and on through that function's calls.
  stepMatch(direction) {
    const {axis: {finder}, canvas} = this.view, matches = name => search.matches(name), edge = {start: -direction * Infinity};
    if (provider.isLive && this.call && matches(this.call.name)) return this.step(direction > 0 ? 'nextCall' : 'previousCall');
    const call = provider.isLive ? canvas.callsInSight().find(({name}) => matches(name))
      : finder.nearest(this.call || edge, direction, matches) || finder.nearest(edge, direction, matches);
    if (call) return this.visit(call, null, Boolean(this.call));
    const cell = canvas.cellInSight(matches);
    return cell && this.view.look(cell.start - (cell.end - cell.start) / 2, 2 * (cell.end - cell.start), true);
  }

  // Chooses the innermost call that holds an item, with the item marked in its list.
  async chooseItem({tid, id}) {
    const found = await this.view.axis.finder.find({tid, id});
    if (!found) return;
    this.view.markedId = id;
    address.amend({pane: 'instructions'});
    this.choose(found.call, found);
  }
}
