// The texts around the timeline: what its axis is, what is in sight, and what to do where a report holds no more.
/* global costWords, provider, heading, health, search, byId, make, count, counted, ticks, commandText, commandBox */
/* exported showAxisFacts, showSightFacts, pointText */
const BLURRED_PIXELS = 12;

// A point of the axis, with enough digits to tell it from one that is `step` away.
const pointText = (axis, value, step) => axis.isTime ? ticks(axis, value, step) : `id ${count(Math.floor(value))}`;

function showAxisFacts(axis) {
  const total = key => axis.tracks.reduce((sum, track) => sum + track[key], 0), {threshold} = axis.pictures;
  const shown = provider.isLive ? 'stripes are many short ones' : threshold ? `those under ${ticks(axis, threshold)} are stripes`
    : 'all are shown';
  byId('axes').hidden = !axis.hasOther;
  byId('axis-time').setAttribute('aria-pressed', !axis.parameter);
  byId('axis-items').setAttribute('aria-pressed', Boolean(axis.parameter));
  byId('timeline-fold').hidden = axis.tracks.length < 2;
  byId('timeline-note').textContent = [
    `${counted(total('calls'), 'call')}; ${shown}.`,
    axis.hiddenStrands && `Left out: ${counted(axis.hiddenStrands, 'strand')} with only short calls.`,
    total('gapCount') && 'Red marks are gaps.',
    axis.isTime ? health.isEmulated && 'Times are the emulator’s.'
      : `${axis.parameter ? 'The' : 'The trace has no clock, so the'} axis is each thread’s items: instructions and events.`,
  ].filter(Boolean).join(' ');
}

// The options that make a report like this one of the range in sight.
function sightWords({isTime, nsPerTick, camera}) {
  const point = (value, round) => isTime ? `${round(value * (nsPerTick || 1))}ns` : round(value);
  const part = {...heading.part, from: point(camera.from, Math.floor), to: point(camera.to, Math.ceil)};
  return [...costWords(), ...Object.entries(part).flatMap(([key, value]) => [`--${key}`, value])];
}

function showRemedy(axis, canvas) {
  const {camera, pictures} = axis, remedy = byId('remedy');
  remedy.hidden = provider.isLive || !canvas.hasDense || camera.isWhole ||
    Math.max(pictures.cell, pictures.threshold) / camera.span * canvas.width <= BLURRED_PIXELS;
  if (remedy.hidden || remedy.dataset.look === camera.text()) return;
  remedy.dataset.look = camera.text();
  remedy.replaceChildren(
    make('p', {}, `This file does not hold calls under ${ticks(axis, pictures.threshold)} singly. To see all ` +
      `${count(axis.tracks.reduce((sum, track) => sum + track.calls, 0))} calls, or to save those in sight:`),
    commandBox(commandText('view')), commandBox(commandText('export', ...sightWords(axis), '-o', 'part.html')));
}

// This is called for each frame, and writing a text, even the same, has the page laid out again.
function showSightFacts(axis, canvas) {
  const {from, span} = axis.camera, lack = search.isOn && !canvas.painter.hasMatch ? ' · no match is drawn here' : '';
  const texts = {
    span: `${ticks(axis, span)} from ${pointText(axis, from, Math.max(span / 100, 1))}${lack}`,
    'timeline-fold': axis.layout.isShutByRule ? 'Expand all' : 'Collapse all',
  };
  for (const [id, text] of Object.entries(texts)) if (byId(id).textContent !== text) byId(id).textContent = text;
  showRemedy(axis, canvas);
}
