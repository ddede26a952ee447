// The part of the timeline's axis that is in sight: `from` and `span`, and `shown`, which glides after them.
/* exported TimelineCamera */
const GLIDE_MS = 170, stillness = matchMedia('(prefers-reduced-motion: reduce)');

class TimelineCamera {
  constructor(first, last, leastSpan) {
    this.first = first;
    this.whole = Math.max(last - first, leastSpan);
    this.leastSpan = leastSpan;
    this.look(first, Infinity);
  }

  get to() {
    return this.from + this.span;
  }

  get isWhole() {
    return this.span === this.whole;
  }

  allowed(span) {
    return Math.min(Math.max(span, this.leastSpan), this.whole);
  }

  look(from, span, glides) {
    this.glide = glides && !stillness.matches ? {...this.shown, since: performance.now()} : null;
    this.span = this.allowed(span);
    this.from = Math.max(Math.min(from, this.first + this.whole - this.span), this.first);
    this.advance();
  }

  // `anchor` is the share of the width that stays in place.
  zoom(factor, anchor, glides) {
    const span = this.allowed(this.span * factor);
    this.look(this.from + (this.span - span) * anchor, span, glides);
  }

  // Shows a range in the middle, in this share of the width.
  fit(start, end, share, glides) {
    const span = this.allowed((end - start) / share);
    this.look((start + end - span) / 2, span, glides);
  }

  // The scale changes by equal factors, about the point that both views have in the same place.
  advance() {
    const {from, span, glide} = this, left = glide ? 1 - (performance.now() - glide.since) / GLIDE_MS : 0;
    if (left <= 0) {
      this.glide = null;
      this.shown = {from, span};
      return;
    }
    const now = span * (glide.span / span) ** (left ** 2);
    const share = Math.abs(glide.span / span - 1) > 1e-3 ? (now - span) / (glide.span - span) : left ** 2;
    this.shown = {from: from + (glide.from - from) * share, span: now};
  }

  // For the address, to a small part of a pixel.
  text() {
    const places = this.span < 1e4 ? 4 : 0;
    return this.isWhole ? null : [this.from, this.span].map(value => Number(value.toFixed(places))).join();
  }

  read(text = '') {
    const [from, span] = text.split(',').map(Number);
    if (text === (this.text() || '')) return;
    if (Number.isFinite(from) && span > 0) this.look(from, span);
    else this.look(this.first, Infinity);
  }
}
