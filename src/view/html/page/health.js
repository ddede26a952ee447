// Warnings, missing binaries, and the threads with their gaps.
/* global heading, health, selection, make, button, printable, count, percent, bar */
/* exported HealthView, gapCount */
const gapCount = thread => thread.gaps.reduce((sum, gaps) => sum + gaps, 0);
const TABLE_ROWS = 500;

// `columns` maps titles to functions that give a number, a text or a whole cell. A column with nothing in it is left out.
function plainTable(items, columns) {
  const shown = Object.entries(columns).filter(([, value]) => items.some(value)), body = make('tbody');
  const cell = value => value instanceof Node ? value : typeof value === 'string'
    ? make('td', {className: 'text'}, printable(value)) : make('td', {}, count(value));
  const more = button('', () => {
    const first = body.children.length;
    for (const item of items.slice(first, first + TABLE_ROWS))
      body.append(make('tr', {}, shown.map(([, value]) => cell(value(item)))));
    more.textContent = `Show more (${count(items.length - body.children.length)} left)`;
    more.hidden = body.children.length === items.length;
  }, {className: 'more'});
  more.onclick();
  const titles = shown.map(([title, value]) => make('th', {className: typeof value(items[0]) === 'string' ? 'text' : ''}, title));
  return [make('table', {}, make('thead', {}, make('tr', {}, titles)), body), more];
}

// The costliest threads come first, and a thread's share leads to its flame graph.
function threadTable({threads, gapTexts}) {
  const id = number => number < 0 ? '' : String(number), [whole] = heading.totals;
  const totals = new Map((heading.profileThreads || []).map(({tid, total}) => [tid, total]));
  const total = ({tid}) => totals.get(tid) || 0;
  const share = thread => bar(make('td', {}, total(thread) && button(percent(total(thread), whole),
    () => selection.set({tid: thread.tid}, {view: 'flame'}), {className: 'plain link', title: 'Show its flame graph'})),
  total(thread) / whole);
  return plainTable([...threads].sort((a, b) => total(b) - total(a)), {
    Thread: thread => id(thread.tid),
    Process: thread => id(thread.pid),
    Name: thread => thread.name,
    Instructions: thread => thread.instructions,
    Samples: thread => thread.samples,
    Calls: thread => thread.calls,
    Share: thread => totals.size > 1 && share(thread),
    Gaps: thread => thread.gaps.map((gaps, code) => gaps && `${count(gaps)} × ${gapTexts[code]}`).filter(Boolean).join(', '),
  });
}

class HealthView {
  constructor(section) {
    const {warnings, missing = [], threads = []} = health;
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
      }), health.path ? 'None.' : 'Not known: this report was made from a profile, without its trace.'),
      ...part('Threads, over the whole recording', threads.length && threadTable(health),
        'The input names none.'));
  }

  update() {}
}
