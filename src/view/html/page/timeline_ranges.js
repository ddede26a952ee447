// Turns a range of one thread's time into its ids, and back, for a switch of the timeline's axis.
/* global provider */
/* exported idsBetween, ticksBetween */

const lastIdOf = ({tracks}, tid) => tracks.reduce((most, track) => Math.max(most, track.tid === tid && track.last), 1) - 1;

async function endOfItem(tid, id) {
  const {items: [item]} = await provider.ask('instructions', {tid, id, count: 1});
  return item ? item.end : Infinity;
}

// By bisection, which takes some 30 quick questions however many items share a tick.
async function idsBetween(itemsAxis, tid, fromTicks, toTicks) {
  const [from, to] = await Promise.all([fromTicks, toTicks].map(async time => {
    let low = 0, high = lastIdOf(itemsAxis, tid) + 1;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (await endOfItem(tid, middle) > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }));
  return {from, to};
}

async function ticksBetween(itemsAxis, tid, fromId, toId) {
  const [from, to] = await Promise.all([Math.floor(fromId), Math.ceil(toId)].map(
    id => endOfItem(tid, Math.min(Math.max(id - 1, 0), lastIdOf(itemsAxis, tid)))));
  return Number.isFinite(to) && {from, to};
}
