// The search: text in either case, or a regular expression between slashes.
/* exported search, dimmed */
const search = {
  text: '',
  isOn: false,
  problem: '', // Why the text is no search, if it is a bad expression.

  set(text) {
    if (text === this.text) return;
    const [, pattern, flags] = /^\/(.+)\/([dgimsuy]*)$/.exec(text) || [], lower = text.toLowerCase();
    Object.assign(this, {text, isOn: Boolean(text), problem: '', known: new Map()});
    this.test = name => name.toLowerCase().includes(lower);
    if (!pattern) return;
    try {
      // With g or y, an expression would remember where it last matched.
      const expression = new RegExp(pattern, `${flags.replace(/[giy]/g, '')}i`);
      this.test = name => expression.test(name);
    } catch (error) {
      this.isOn = false;
      this.problem = `Bad pattern: ${error.message.split(': ').pop().toLowerCase()}`;
    }
  },

  matches(name) {
    if (!this.isOn || !name) return false;
    if (!this.known.has(name)) this.known.set(name, this.test(name.text) || this.test(name.full));
    return this.known.get(name);
  },
};

const dimmed = name => search.isOn && !search.matches(name);
