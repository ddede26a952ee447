// The page's state, kept in the address's fragment as #view=flame&tid=7, so that Back, a reload and a link restore it.
/* exported address */
// Browsers ignore a page that rewrites its address more often than about this.
const REWRITE_MS = 150;

const address = {
  values: new URLSearchParams(location.hash.slice(1)),
  onchange: null,

  // A text, or undefined.
  get(key) {
    return this.values.has(key) ? this.values.get(key) : undefined;
  },

  number(key) {
    const value = this.get(key) ? Number(this.get(key)) : NaN;
    return Number.isFinite(value) ? value : undefined;
  },

  // Takes a step that Back undoes, and has the view updated. A value of null, undefined or '' removes its key.
  go(changes, target) {
    this.flush();
    if (this.take(changes)) history.pushState(true, '', this.text());
    this.onchange(target);
  },

  // Records what a view already shows, as during a drag. It is no step, and nothing is updated.
  amend(changes) {
    if (!this.take(changes)) return;
    this.isUnwritten = true;
    if (!this.timer) this.rewrite();
  },

  take(changes) {
    const before = this.text();
    for (const [key, value] of Object.entries(changes))
      if (value === null || value === undefined || value === '') this.values.delete(key);
      else this.values.set(key, value);
    return this.text() !== before;
  },

  text() {
    return `#${this.values}`.replace(/%2C|%2F|%3A/g, decodeURIComponent);
  },

  rewrite() {
    this.timer = this.isUnwritten && setTimeout(() => this.rewrite(), REWRITE_MS);
    this.flush();
  },

  flush() {
    if (this.isUnwritten) history.replaceState(true, '', this.text());
    this.isUnwritten = false;
  },
};

// The page's own steps have a state. Going back to one keeps the theme, while a pasted address brings its own.
history.replaceState(true, '');
addEventListener('popstate', event => {
  const theme = address.get('theme');
  address.isUnwritten = false;
  address.values = new URLSearchParams(location.hash.slice(1));
  if (event.state) address.amend({theme});
  if (address.onchange) address.onchange();
});
