// What the flame graph and the timeline share: colours, and a canvas that draws only what is in sight.
/* global state, make, showTip */
/* exported Stage, ROW, imageColour, nameColour */
const ROW = 22, BLOCK_INK = '#17191e';
const HUES = [28, 205, 152, 268, 46, 340, 182, 95];

function imageColour(image, variant = 0.5) {
  const rank = state.images.indexOf(image), hue = HUES[Math.max(rank, 0) % HUES.length] + 20 * (variant - 0.5);
  const [saturation, lightness] = state.isDark ? [hue < 60 ? 78 : 52, 58 + 9 * variant] : [hue < 60 ? 94 : 68, 71 + 8 * variant];
  return `hsl(${hue}, ${rank < 0 ? 0 : saturation}%, ${lightness}%)`;
}

// Keeps so many characters. A name's scopes lose their middle before its method loses its end,
// and code with no name keeps its offset.
function cut(text, length) {
  if (/\+0x[\da-f]+$/.test(text)) return `…${text.slice(-length)}`;
  const scopes = /^[^ ]*(::|\.)(?=[a-z_~])/i.exec(text.replace(/<.*>|\(.*\)/g, part => '_'.repeat(part.length)));
  const method = text.slice(scopes ? scopes[0].length : 0), room = length - method.length;
  if (room < 0) return `${method.slice(0, length)}…`;
  return `${text.slice(0, room >> 1)}…${text.slice(text.length - method.length - (room + 1 >> 1))}`;
}

function nameColour(name) {
  const key = state.isDark ? 'dark' : 'light';
  if (!name[key]) {
    const hash = [...name.text].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) % 1009, 7);
    name[key] = imageColour(name.image, hash / 1009);
  }
  return name[key];
}

function stripedTile(colour) {
  const tile = make('canvas', {width: 4, height: 4}), pen = tile.getContext('2d');
  Object.assign(pen, {fillStyle: colour, globalAlpha: 0.25}).fillRect(0, 0, 4, 4);
  pen.globalAlpha = 0.5;
  for (let at = 0; at < 4; at++) pen.fillRect(at, 3 - at, 1, 1);
  return tile;
}

// `view` has paint(), find(x, y), describe(item), which gives a tooltip's elements, and choose(item).
class Stage {
  constructor(section, view) {
    this.view = view;
    this.box = section.querySelector('.stage');
    this.canvas = this.box.firstElementChild;
    this.pen = this.canvas.getContext('2d');
    this.fullHeight = 0;
    this.measure();
    this.box.addEventListener('scroll', () => {
      this.top = this.box.scrollTop;
      this.draw();
    });
    new ResizeObserver(() => {
      this.measure();
      this.paint();
    }).observe(this.box);
    this.canvas.onmousemove = event => this.point(event.buttons ? null : event);
    this.canvas.onmouseleave = () => this.point(null);
    this.canvas.onclick = event => {
      const item = this.itemAt(event);
      if (item) view.choose(item);
    };
    document.addEventListener('keydown', () => this.point(null), true);
  }

  itemAt(event) {
    return this.view.find(event.offsetX, event.offsetY + this.top);
  }

  point(event) {
    this.pointer = event && {offsetX: event.offsetX, offsetY: event.offsetY, clientX: event.clientX, clientY: event.clientY};
    this.showTip();
  }

  // Each painting calls this too, as what lies under a still pointer may have changed.
  showTip() {
    const item = this.pointer && this.itemAt(this.pointer);
    this.canvas.style.cursor = item ? 'pointer' : '';
    showTip(item && this.view.describe(item), this.pointer);
  }

  measure() {
    if (!this.box.clientHeight) this.pointer = null;
    this.width = this.box.clientWidth;
    this.height = this.box.clientHeight;
    if (!this.height) return;
    Object.assign(this.canvas.style, {width: `${this.width}px`, height: `${this.height}px`});
    this.box.lastElementChild.style.height = `${Math.max(this.fullHeight - this.height, 0)}px`;
    this.top = this.box.scrollTop;
  }

  // The scroll bar's range; the canvas itself stays as large as its box.
  setHeight(height) {
    this.fullHeight = height;
    this.measure();
  }

  scrollTo(top) {
    this.box.scrollTop = top;
    this.top = this.box.scrollTop;
    this.draw();
  }

  reveal(y) {
    this.scrollTo(Math.min(Math.max(this.top, y + 2 * ROW - this.height), y - 2 * ROW));
  }

  // However often it is called, the canvas is painted once a frame.
  draw() {
    this.request = this.request || requestAnimationFrame(() => {
      this.request = null;
      this.paint();
    });
  }

  readTheme() {
    const style = getComputedStyle(this.canvas);
    this.isDark = state.isDark;
    this.font = `12px ${style.fontFamily}`;
    this.colours = {};
    for (const key of ['ink', 'muted', 'line', 'wash', 'card', 'worse', 'accent', 'match'])
      this.colours[key] = style.getPropertyValue(`--${key}`);
    this.stripes = this.pen.createPattern(stripedTile(this.colours.muted), 'repeat');
  }

  // Setting a canvas's size allocates it again, even if the size is the same.
  paint() {
    const {canvas, pen} = this, ratio = devicePixelRatio;
    const width = Math.round(this.width * ratio), height = Math.round(this.height * ratio);
    if (!height) return;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
    if (this.isDark !== state.isDark) this.readTheme();
    pen.setTransform(ratio, 0, 0, ratio, 0, -Math.round(this.top * ratio));
    pen.clearRect(0, this.top - 1, this.width + 1, this.height + 2);
    pen.font = this.font;
    pen.letterSpacing = '0.1px'; // Without ligatures, which would turn the x of 0x7f into a times sign.
    pen.textBaseline = 'middle';
    this.view.paint();
    if (this.pointer) this.showTip();
  }

  isInSight(y) {
    return y + ROW > this.top && y < this.top + this.height;
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  write(colour, text, x, y, room = Infinity) {
    const width = this.pen.measureText(text).width, length = Math.floor(text.length * room / width) - 2;
    this.pen.fillStyle = colour;
    if (width <= room) this.pen.fillText(text, x, y);
    else if (length > 1) this.pen.fillText(cut(text, length), x, y, room);
  }

  block(colour, text, x, y, width, isDim) {
    const pen = this.pen;
    pen.globalAlpha = isDim ? 0.25 : 1;
    if (width > 6 && pen.roundRect) {
      pen.fillStyle = colour;
      pen.beginPath();
      pen.roundRect(x, y, width - 1, ROW - 1, 3);
      pen.fill();
    } else {
      this.fill(colour, x, y, Math.max(width - 0.5, 0.7), ROW - 1);
    }
    pen.globalAlpha = isDim ? 0.55 : 1;
    if (width > 30) this.write(isDim ? this.colours.ink : BLOCK_INK, text, x + 6, y + ROW / 2, width - 11);
    pen.globalAlpha = 1;
  }

  // Stands for many things that are too small to draw.
  hatch(x, y, width, isDim) {
    this.pen.globalAlpha = isDim ? 0.4 : 1;
    this.fill(this.stripes, x, y, width > 3 ? width - 1 : width, ROW - 1);
    this.pen.globalAlpha = 1;
  }

  outline(x, y, width) {
    this.pen.strokeStyle = this.colours.ink;
    this.pen.lineWidth = 1.5;
    this.pen.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW - 2);
  }
}
