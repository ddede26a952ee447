// The critical chains.
/* global heading, search, CostView, START_UP, pathKey, openView, byId, make, button, records, percent, bar, dimmed */
/* exported ChainsView */
const SHORTEST_FOLDED_RUN = 4;

// A chain's words, outermost first. Each is a list of links: one, or a recursion, or all the start-up frames.
function chainRuns(last) {
  const runs = [];
  for (let link = last; link.caller; link = link.caller) {
    if (!runs.length || runs[runs.length - 1][0].shown !== link.shown) runs.push([]);
    runs[runs.length - 1].push(link);
  }
  return runs.flatMap(run => run.length < SHORTEST_FOLDED_RUN && run[0].shown !== START_UP ? run.map(link => [link]) : [run])
    .reverse();
}

class ChainsView extends CostView {
  constructor(section) {
    super(section, 'chains');
  }

  load(answer) {
    const links = [{key: 0}].concat(records(answer.links, ['caller', 'name', 'self'])), startUp = new Set(answer.startUp);
    links.slice(1).forEach((link, at) => {
      link.caller = links[link.caller];
      link.name = answer.names[link.name];
      link.shown = startUp.has(at + 1) ? START_UP : link.name;
      link.key = pathKey(link.caller.key, link.name);
    });
    this.whole = (answer.totals || heading.totals)[0];
    this.chains = records(answer.ends, ['last', 'cost']).map(({last, cost}) => ({cost, runs: chainRuns(links[last])}));
    byId('chains-note').textContent = `The call paths that cost more than ${answer.percent}% and have no callee that does. ` +
      'A chain’s figure is the self cost of all its frames, so chains that share callers overlap. A name opens its frame.';
  }

  word(run) {
    const self = run.reduce((sum, link) => sum + link.self, 0), isHot = 100 * self > this.answer.percent * this.whole;
    const {shown, name, key} = run[run.length - 1], times = run.length > 1 && shown !== START_UP ? ` ×${run.length}` : '';
    const open = () => openView('flame', {name, key}, {invert: null});
    const word = button(`${shown.text}${times}${isHot ? ` ${percent(self, this.whole)}` : ''}`, open,
      {className: 'plain', title: `${shown.full}\n${shown.image}`});
    word.classList.toggle('hot', isHot);
    word.classList.toggle('match', search.matches(shown));
    return make('span', {}, word);
  }

  show() {
    const shown = this.chains.filter(chain => chain.runs.some(run => !dimmed(run[0].shown)));
    byId('chain-list').replaceChildren(...shown.map(chain => make('li', {},
      bar(make('span', {}, percent(chain.cost, this.whole)), chain.cost / this.whole),
      make('div', {className: 'links'}, chain.runs.map(run => this.word(run))))));
    if (!shown.length)
      byId('chain-list').append(make('li', {className: 'empty'}, search.isOn ? 'No match' : 'No chain to show.'));
  }
}
