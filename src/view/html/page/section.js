// What the views of costs share: each shows the answer to one question about the selection.
/* global health, provider, Asker, selection, commandText, commandBox, make, button, cover, sentence */
/* exported CostView */

// A subclass has load(answer), which is called once for each answer, and show(target), for each change of the address.
class CostView {
  constructor(section, question) {
    this.section = section;
    this.question = question;
    this.asker = new Asker();
    this.keys = {};
  }

  async update(target) {
    const chosen = selection.get(), key = JSON.stringify([this.question, chosen]);
    this.target = target || this.target;
    if (key !== this.key) {
      this.key = key;
      this.setWaiting(true);
      this.answer = await this.fetch(chosen);
      this.setWaiting(false);
      if (this.answer) this.load(this.answer);
    }
    if (this.isWaiting) return;
    target = this.target;
    this.target = null;
    if (!this.answer) return;
    selection.showCost(this.answer.totals);
    this.show(target || {});
  }

  // A view that is out of sight stops its question, and asks it again when it is back.
  leave() {
    if (!this.isWaiting) return;
    this.asker.stop();
    this.key = this.target = null;
  }

  setWaiting(isWaiting) {
    this.isWaiting = isWaiting;
    this.section.setAttribute('aria-busy', isWaiting);
  }

  get isReady() {
    return Boolean(this.answer) && !this.isWaiting;
  }

  // The answer; or nothing, with the reason in place of the view.
  async fetch(chosen) {
    const isSelected = Object.keys(chosen).length > 0;
    const refuse = (text, ...more) => cover(this.section, make('p', {}, text), ...more,
      isSelected && button('Clear the selection', () => selection.set({})));
    if (!provider.isLive && isSelected && (selection.hasRange() || !provider.hasThread(chosen.tid, this.question))) {
      if (!health.path) return refuse('This file does not hold that selection. Export it with --tid, --from or --to.');
      const words = await selection.words();
      return refuse(`This file does not hold this view of ${selection.hasRange() ? 'a range' : 'that thread'}. ` +
        'These commands show it:', commandBox(commandText('export', ...words, '-o', 'part.html')),
      commandBox(commandText('view', ...words)));
    }
    try {
      const answer = await this.asker.ask(this.question, chosen);
      if (answer.absent) return refuse(`Nothing to show: ${sentence(answer.absent)}`);
      if (answer.totals && !answer.totals.some(Boolean))
        return refuse(`Nothing ran in the ${isSelected ? 'selection' : 'input'}.`);
      cover(this.section);
      return answer;
    } catch (error) {
      this.key = null;
      return refuse(error.status ? `Nothing to show: ${sentence(error.message)}` : 'Nothing to show.');
    }
  }
}
