// Finds a call with its stack, or the call that lies some way from it: by asking the server, or in a report's picture.
// Each gives {call, stack, source}, or null if there is no such call.
/* global Asker, firstWhere, overlapping, rowOf */
/* exported LiveCallFinder, ReportCallFinder */
const MOST_CALLERS = 200;

class LiveCallFinder {
  constructor(axis) {
    this.axis = axis;
    this.asker = new Asker();
  }

  // Where its depth is not known, a call is told from others that hold the same id by its function.
  async find({tid, id, start, depth, name}, way) {
    const {tracks, parameter} = this.axis;
    const parameters = {tid, id, at: start, depth, way, axis: parameter};
    if (depth === undefined && name && name.exact) parameters.function = name.exact;
    try {
      const {call, stack, source, names} = await this.asker.ask('call', parameters);
      const read = raw => ({...raw, track: tracks[raw.track], name: names[raw.name], end: raw.start + raw.length});
      return {call: read(call), stack: stack.map(read), source};
    } catch (error) {
      if (error.status === 404) return null;
      throw error;
    }
  }

  stop() {
    this.asker.stop();
  }
}

class ReportCallFinder {
  constructor(axis) {
    this.axis = axis;
  }

  row(track, depth) {
    const [picture] = this.axis.pictures.of(track);
    return picture ? rowOf(picture, depth).calls : [];
  }

  // Times alone do not tell which of two calls that touch holds a call of no length, but ids do.
  holder(track, depth, inner) {
    const holdsIds = ({tid, id, ids}) => tid !== inner.tid || !ids || id <= inner.id && inner.id + inner.ids <= id + ids;
    return overlapping(this.row(track, depth), inner.start, inner.end)
      .find(call => call.start <= inner.start && call.end >= inner.end && holdsIds(call));
  }

  // A call that is too short for the picture is put below the deepest call that holds it.
  locate(wanted) {
    let best = null;
    for (const track of this.axis.tracks) {
      let depth = 0, isOwn = track.tid === wanted.tid && !track.strand;
      for (let call; (call = this.holder(track, depth, wanted)); depth++) {
        isOwn = call.tid === wanted.tid && call.name.exact !== '[suspended]';
        if (isOwn && ['id', 'start', 'length'].every(key => call[key] === wanted[key]) &&
          (wanted.depth === undefined ? call.name.exact === wanted.name.exact : depth === wanted.depth)) return call;
      }
      if (isOwn && (!best || depth > best.depth)) best = {...wanted, track, depth, isLeftOut: true};
    }
    return best;
  }

  // Calls of any track that pass a test, in order of time: the first after `after`, or the last before it.
  nearest(after, direction, passes) {
    const order = (a, b) => direction * (a.start - b.start || a.tid - b.tid || a.id - b.id || a.depth - b.depth);
    let best = null;
    for (const [picture] of this.axis.pictures.byTrack.values())
      for (const {calls} of picture.rows.values())
        for (const call of calls)
          if (passes(call.name) && order(call, after) > 0 && (!best || order(call, best) < 0)) best = call;
    return best;
  }

  step(call, way) {
    const {track, depth} = call, row = this.row(track, depth + (way === 'callee'));
    const after = firstWhere(row.length, at => (row[at].start - call.start || row[at].id - call.id) >= 0);
    switch (way) {
    case 'caller':
      return this.holder(track, depth - 1, call);
    case 'callee':
      return row[after] && this.holder(track, depth, row[after]) === call && row[after];
    case 'next':
      return row[after + (row[after] === call)];
    case 'previous':
      return row[after - 1];
    default:
      return this.nearest(call, way === 'nextCall' ? 1 : -1, name => name.exact === call.name.exact);
    }
  }

  async find(wanted, way) {
    const found = wanted.track ? wanted : this.locate({...wanted, end: wanted.start + wanted.length});
    const call = found && way ? this.step(found, way) : found, stack = [];
    if (!call) return null;
    for (let depth = Math.max(call.depth - MOST_CALLERS, 0); depth < call.depth; depth++)
      stack.push(this.holder(call.track, depth, call));
    return {call, stack: stack.filter(Boolean)};
  }

  // A report's answers come at once, so there is nothing to stop.
  stop() {}
}
