// Where answers come from: the data inside a one-file report, or the server of `tracefold view`.
// An answer has `names`, which turns its name numbers into name objects.
/* global byId, button, records, printable, percent */
/* exported provider, Asker, showFailure, withoutBlanks */
const PROGRESS_MS = 250;
const knownNames = new Map();

// A function has one object in all answers: {full, image, text, exact}. `text` is its short form, and `exact` is for
// questions and commands. A short form is longer in an answer that has to tell it from another, and the longest stays.
function internNames({names = [], shortNames}) {
  return records(names, ['exact', 'image']).map(({exact, image}, at) => {
    const key = `${image}\0${exact}`, text = printable(shortNames[at] || exact);
    if (!knownNames.has(key)) knownNames.set(key, {exact, full: printable(exact), image: printable(image), text});
    const name = knownNames.get(key);
    if (text.length > name.text.length) name.text = text;
    return name;
  });
}

function showFailure(text) {
  byId('failure').replaceChildren(printable(text), button('Dismiss', () => { byId('failure').hidden = true; }));
  byId('failure').hidden = false;
}

const withoutBlanks = parameters => Object.entries(parameters).filter(([, value]) => value !== undefined && value !== null);

class EmbeddedProvider {
  constructor(data) {
    this.isLive = false;
    this.waiting = 0;
    this.data = data;
    this.names = internNames(data);
  }

  // A report has one answer to each question, and for some questions one more for each of its costliest threads.
  async ask(question, {tid} = {}) {
    const thread = (this.data.byThread || []).find(other => other.tid === tid) || {};
    const answer = question === 'heading' ? this.data : thread[question] || this.data[question];
    return {...answer || {absent: 'a one-file report does not hold this'}, names: this.names};
  }

  once(question, parameters) {
    return this.ask(question, parameters);
  }

  hasThread(tid, question) {
    return (this.data.byThread || []).some(thread => thread.tid === tid && question in thread);
  }
}

class LiveProvider {
  constructor() {
    this.isLive = true;
    this.waiting = 0;
    this.kept = new Map();
  }

  // Fails with an Error whose `status` is the server's, or 0 if it is gone; or with an AbortError.
  async fetch(path, signal) {
    let response, answer;
    try {
      response = await fetch(path, {signal, cache: 'no-store'});
      answer = await response.json();
    } catch (error) {
      if (error.name === 'AbortError') throw error;
      const text = 'The server does not answer. If tracefold view has ended, run it again and open its new address.';
      showFailure(text);
      this.isGone = true;
      throw Object.assign(new Error(text), {status: 0});
    }
    if (this.isGone) byId('failure').hidden = true;
    this.isGone = false;
    if (!response.ok) throw Object.assign(new Error(answer.error), {status: response.status});
    return answer;
  }

  async ask(question, parameters = {}, signal) {
    if (!this.waiting++) this.timer = setTimeout(() => this.showProgress(), PROGRESS_MS);
    try {
      const answer = await this.fetch(`api/${question}?${new URLSearchParams(withoutBlanks(parameters))}`, signal);
      if (answer.warnings && this.onwarnings) this.onwarnings(answer.warnings, parameters);
      return {...answer, names: internNames(answer)};
    } finally {
      if (!--this.waiting) {
        clearTimeout(this.timer);
        this.timer = null;
        byId('progress').hidden = true;
      }
    }
  }

  // For an answer that several parts of the page need, and that never changes.
  once(question, parameters = {}) {
    const key = JSON.stringify([question, withoutBlanks(parameters)]);
    if (!this.kept.has(key)) {
      this.kept.set(key, this.ask(question, parameters));
      this.kept.get(key).catch(() => this.kept.delete(key));
    }
    return this.kept.get(key);
  }

  async showProgress() {
    const timer = this.timer, {work} = await this.fetch('api/progress').catch(() => ({work: []}));
    if (timer !== this.timer) return;
    const {stage, done, total} = work.find(job => job.total && job.done < job.total) || {};
    const [label, meter] = byId('progress').children;
    label.textContent = stage ? `${stage[0].toUpperCase()}${stage.slice(1)}… ${percent(done, total)}` : 'Working…';
    if (total) meter.value = done / total;
    else meter.removeAttribute('value');
    byId('progress').hidden = false;
    this.timer = setTimeout(() => this.showProgress(), PROGRESS_MS);
  }
}

const provider = (data => data ? new EmbeddedProvider(data) : new LiveProvider())(JSON.parse(byId('data').textContent));

// Asks one question at a time. A new one stops the one before, whose promise then never settles.
class Asker {
  ask(question, parameters) {
    this.stop();
    const {signal} = this.controller = new AbortController();
    return new Promise((resolve, reject) => provider.ask(question, parameters, signal).then(
      answer => signal.aborted || resolve(answer), error => signal.aborted || reject(error)));
  }

  stop() {
    if (this.controller) this.controller.abort();
  }
}
