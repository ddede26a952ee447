// A loop that catches an exception from two calls down.
const thrower = round => { if (round % 2) throw round; return round; };
const middle = round => thrower(round) + 1;
let sum = 0;
for (let round = 0; round < 1000; round++) {
  try { sum += middle(round); } catch { sum--; }
}
