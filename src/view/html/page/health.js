// Warnings, missing binaries, and the threads with their gaps.
/* global data, make, printable, count */
/* exported HealthView, gapCount */
const gapCount = thread => thread.gaps.reduce((sum, gaps) => sum + gaps, 0);

// `columns` maps titles to functions that give a number or a text. A column with nothing in it is left out.
function plainTable(items, columns) {
  const shown = Object.entries(columns).filter(([, value]) => items.some(value));
  const cell = (tag, value, text) => make(tag, {className: typeof value === 'string' ? 'text' : ''},
    text || (typeof value === 'string' ? printable(value) : count(value)));
  return make('table', {},
    make('thead', {}, make('tr', {}, shown.map(([title, value]) => cell('th', value(items[0]), title)))),
    make('tbody', {}, items.map(item => make('tr', {}, shown.map(([, value]) => cell('td', value(item)))))));
}

function threadTable({threads, gapTexts}) {
  const id = number => number < 0 ? '' : String(number);
  return plainTable(threads, {
    Thread: thread => id(thread.tid),
    Process: thread => id(thread.pid),
    Name: thread => thread.name,
    Instructions: thread => thread.instructions,
    Samples: thread => thread.samples,
    Calls: thread => thread.calls,
    Gaps: thread => thread.gaps.map((gaps, code) => gaps && `${count(gaps)} × ${gapTexts[code]}`).filter(Boolean).join(', '),
  });
}

class HealthView {
  constructor(section) {
    const {warnings, missing = [], threads = [], isPart} = data.health;
    const part = (title, content, otherwise) =>
      [make('h2', {}, title), content || make('p', {className: 'muted'}, otherwise)].flat();
    section.firstElementChild.append(
      ...part('Warnings', warnings.length && warnings.map(text => make('p', {className: 'warning'}, printable(text))),
        'None.'),
      ...part('Missing binaries', missing.length && plainTable(missing, {
        'Binary': binary => binary.path,
        'Build id': binary => binary.buildId,
        'Cause': binary => binary.cause,
        'Gaps': binary => binary.gaps,
        'Supply it with': binary => binary.remedy,
      }), data.health.path ? 'None.' : 'Not known: this report was made from a profile, without its trace.'),
      ...part(isPart ? 'Threads, over the whole recording' : 'Threads', threads.length && threadTable(data.health),
        'The input names none.'));
  }

  update() {}
}
