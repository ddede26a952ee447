// What the flame graph and the timeline share: colours, and a canvas that draws only what is in sight.
/* global data, names, state, byId */
/* exported Stage, ROW, images, imageColour, nameColour, dimmed */
const ROW = 22, BLOCK_INK = '#17191e';
const HUES = [28, 205, 152, 268, 46, 340, 182, 95];

// The binaries, those with the most self cost first.
const images = (() => {
  const costs = new Map(), rows = data.functions.rows, width = 1 + 2 * data.totals.length;
  for (let at = 0; at < rows.length; at += width) {
    const image = names[rows[at]].image;
    costs.set(image, (costs.get(image) || 0) + rows[at + width - 1]);
  }
  if (costs.size > 1) costs.delete('');
  return [...costs.keys()].sort((a, b) => costs.get(b) - costs.get(a));
})();

function imageColour(image, variant = 0.5) {
  const rank = images.indexOf(image), hue = HUES[Math.max(rank, 0) % HUES.length] + 20 * (variant - 0.5);
  const [saturation, lightness] = state.isDark ? [hue < 60 ? 78 : 52, 58 + 9 * variant] : [hue < 60 ? 94 : 68, 71 + 8 * variant];
  return `hsl(${hue}, ${rank < 0 ? 0 : saturation}%, ${lightness}%)`;
}

// Keeps so many characters. A name's scopes lose their middle before its method loses its end.
function cut(text, length) {
  const scopes = /^[^ ]*(::|\.)(?=[a-z_~])/i.exec(text.replace(/<.*>|\(.*\)/g, part => '_'.repeat(part.length)));
  const method = text.slice(scopes ? scopes[0].length : 0), room = length - method.length;
  if (room < 0) return `${method.slice(0, length)}…`;
  return `${text.slice(0, room >> 1)}…${text.slice(text.length - method.length - (room + 1 >> 1))}`;
}

function nameColour(number) {
  const name = names[number], key = state.isDark ? 'dark' : 'light';
  if (!name[key]) {
    const hash = [...name.text].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) % 1009, 7);
    name[key] = imageColour(name.image, hash / 1009);
  }
  return name[key];
}

const dimmed = number => Boolean(state.matches) && !state.matches[number];

// `view` has paint(), find(x, y), describe(item), choose(item) and keys, a table of functions.
class Stage {
  constructor(section, view) {
    this.view = view;
    this.box = section.querySelector('.stage');
    this.canvas = this.box.firstElementChild;
    this.pen = this.canvas.getContext('2d');
    this.box.onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(this.box);
    this.canvas.onmousemove = event => this.showTip(event);
    this.canvas.onmouseleave = () => { byId('tip').hidden = true; };
    this.canvas.onclick = event => {
      const item = this.itemAt(event);
      if (item) view.choose(item);
    };
    section.onkeydown = event => {
      const action = view.keys[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target !== this.canvas && event.key.length > 1) return;
      event.preventDefault();
      action();
    };
  }

  itemAt(event) {
    return this.view.find(event.offsetX, event.offsetY + this.box.scrollTop);
  }

  showTip(event) {
    const item = !event.buttons && this.itemAt(event), tip = byId('tip');
    tip.hidden = !item;
    this.canvas.style.cursor = item ? 'pointer' : '';
    if (!item) return;
    tip.replaceChildren(...this.view.describe(item));
    tip.style.left = '0';
    tip.style.top = `${Math.min(event.clientY + 18, innerHeight - tip.offsetHeight - 8)}px`;
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
  }

  // The scroll bar's range; the canvas itself stays as large as its box.
  setHeight(height) {
    this.fullHeight = height;
    this.box.lastElementChild.style.height = `${Math.max(height - this.box.clientHeight, 0)}px`;
  }

  reveal(y) {
    this.box.scrollTop = Math.min(Math.max(this.box.scrollTop, y + 2 * ROW - this.height), y - 2 * ROW);
  }

  // However often it is called, the canvas is painted once a frame.
  draw() {
    if (!this.box.clientHeight) return;
    this.setHeight(this.fullHeight || 0);
    this.width = this.box.clientWidth;
    this.height = this.box.clientHeight;
    this.top = this.box.scrollTop;
    Object.assign(this.canvas.style, {width: `${this.width}px`, height: `${this.height}px`});
    cancelAnimationFrame(this.request);
    this.request = requestAnimationFrame(() => this.paint());
  }

  paint() {
    const {canvas, pen} = this, style = getComputedStyle(canvas);
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.colours = {};
    for (const key of ['ink', 'muted', 'line', 'wash', 'card', 'worse'])
      this.colours[key] = style.getPropertyValue(`--${key}`);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(0, -this.top);
    pen.font = `12px ${style.fontFamily}`;
    pen.letterSpacing = '0.1px'; // Without ligatures, which would turn the x of 0x7f into a times sign.
    pen.textBaseline = 'middle';
    this.view.paint();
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

  outline(x, y, width) {
    this.pen.strokeStyle = this.colours.ink;
    this.pen.lineWidth = 1.5;
    this.pen.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW - 2);
  }
}
