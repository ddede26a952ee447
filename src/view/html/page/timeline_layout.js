// Where the timeline's tracks and rows lie. All is arithmetic, as there may be 100,000 of either.
// A track is a heading and then its rows. A collapsed one has only its first rows, as thin lines.
/* global firstWhere */
/* exported TimelineLayout, TRACK_HEADING, CALL_ROW */
const TRACK_HEADING = 22, CALL_ROW = 18, THIN_ROW = 2, THIN_ROWS = 10, TRACK_MARGIN = 4, MOST_OPEN_TRACKS = 8;

class TimelineLayout {
  // `spare` is room below the last track.
  constructor(tracks, spare) {
    this.tracks = tracks;
    this.spare = spare;
    this.tops = new Float64Array(tracks.length + 1);
  }

  // The address's text is `open` or `shut`, and then the numbers of the tracks that are otherwise.
  read(text = this.tracks.length > MOST_OPEN_TRACKS ? 'shut' : 'open') {
    if (text === this.text) return;
    const [rule, ...exceptions] = text.split(',');
    Object.assign(this, {text, isShutByRule: rule === 'shut', exceptions: new Set(exceptions.map(Number))});
    for (const track of this.tracks)
      this.tops[track.number + 1] = this.tops[track.number] + TRACK_HEADING + TRACK_MARGIN +
        this.rowCount(track) * this.rowHeight(track);
    this.height = this.tops[this.tracks.length] + this.spare;
  }

  toggled({number}) {
    const others = [...this.exceptions].filter(other => other !== number);
    return [this.isShutByRule ? 'shut' : 'open', ...others, ...this.exceptions.has(number) ? [] : [number]].join();
  }

  isShut(track) {
    return this.isShutByRule !== this.exceptions.has(track.number);
  }

  rowCount(track) {
    return this.isShut(track) ? Math.min(track.depths, THIN_ROWS) : track.depths;
  }

  rowHeight(track) {
    return this.isShut(track) ? THIN_ROW : CALL_ROW;
  }

  rowTop(track, depth) {
    return this.tops[track.number] + TRACK_HEADING + depth * this.rowHeight(track);
  }

  // The tracks between two heights, each with its rows there. Even one with none has a row, for the sake of its gaps.
  between(top, bottom) {
    const {tops, tracks} = this, parts = [];
    for (let at = firstWhere(tracks.length, number => tops[number + 1] > top); at < tracks.length && tops[at] < bottom; at++) {
      const track = tracks[at], isShut = this.isShut(track), last = Math.max(this.rowCount(track) - 1, 0);
      const rowAt = y => Math.min(Math.max(Math.floor((y - this.rowTop(track, 0)) / CALL_ROW), 0), last);
      const firstRow = rowAt(Math.min(top + TRACK_HEADING, bottom));
      parts.push({track, isFixed: isShut, firstRow: isShut ? 0 : firstRow, lastRow: isShut ? last : rowAt(bottom)});
    }
    return parts;
  }
}
