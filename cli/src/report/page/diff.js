
/** The edits after which the search settles for its best path so far, which bounds time and memory. */
const MOST_EDITS = 500;

/** A function that gives each different text a number. */
function numbering() {
  const numbers = new Map();
  return (text) => numbers.get(text) ?? numbers.set(text, numbers.size).get(text);
}

/**
 * The lines without the numbers of values, since one more instruction renumbers all that follow it.
 * A SPIR-V type or constant counts by its definition, so that the use of another one still shows.
 */
function withoutIds(lines, language, number) {
  const names = new Map();
  if (language === "SPIR-V") {
    return lines.map((line) => {
      const key = line.replace(/%\d+/g, (id) => names.get(id) ?? "%");
      const [, defined] = line.match(/^(%\d+) = Op(Type|Constant)/) ?? [];
      if (defined) names.set(defined, `#${number(key)}`);
      return line.startsWith("; Bound") ? "; Bound" : key;
    });
  }
  if (language === "GLSL") {
    const locals = new Set(lines.map((line) => line.match(/^\s+(?:\w+ )+([a-z]+\d+)(?: =|;)/)?.[1]));
    return lines.map((line) => line.replace(/\w+/g, (word) => (locals.has(word) ? "%" : word)));
  }
  return lines;
}

/**
 * Goes on from `start` as in Myers, "An O(ND) Difference Algorithm and Its Variations" (1986). Gives the
 * last step of the path that came furthest. A step is an edit, and then the equal items up to `x` and `y`.
 */
function furthestPath(a, b, start) {
  const step = (before, x, y) => {
    let equal = 0;
    for (; x < a.length && y < b.length && a[x] === b[y]; x++, y++) equal++;
    return x <= a.length && y <= b.length ? { before, x, y, equal } : null;
  };
  const further = (one, other) => (!one || (other && other.x + other.y > one.x + one.y) ? other : one);
  let paths = [step(start, start.x, start.y)];
  for (let edits = 0; ; edits++) {
    const best = paths.reduce(further);
    if (edits === MOST_EDITS || (best.x === a.length && best.y === b.length)) return best;
    paths = [...paths, null].map((path, diagonal) => {
      const lower = paths[diagonal - 1];
      return further(lower && step(lower, lower.x + 1, lower.y), path && step(path, path.x, path.y + 1));
    });
  }
}

/** The positions in two lists of the items that they have in common, in order. */
function commonItems(left, right) {
  // Items that only one side has cannot match, and would only lengthen the search.
  const shared = (own, other) => [...own.keys()].filter((at) => other.has(own[at]));
  const [inLeft, inRight] = [shared(left, new Set(right)), shared(right, new Set(left))];
  const [a, b] = [inLeft.map((at) => left[at]), inRight.map((at) => right[at])];
  let path = { x: 0, y: 0, equal: 0 };
  while (path.x < a.length && path.y < b.length) path = furthestPath(a, b, path);
  const pairs = [];
  for (; path; path = path.before) {
    for (let back = 1; back <= path.equal; back++) pairs.push([inLeft[path.x - back], inRight[path.y - back]]);
  }
  return pairs.reverse();
}

/** Two lists as runs that are equal or not. Each run has its first position and its length on both sides. */
function diff(left, right) {
  const runs = [];
  let next = [0, 0];
  const addChangeUpTo = (ends) => {
    const lengths = ends.map((end, side) => end - next[side]);
    if (lengths.some(Boolean)) runs.push({ equal: false, starts: next, lengths });
  };
  for (const pair of commonItems(left, right)) {
    addChangeUpTo(pair);
    if (!runs.at(-1)?.equal) runs.push({ equal: true, starts: pair, lengths: [0, 0] });
    runs.at(-1).lengths = runs.at(-1).lengths.map((length) => length + 1);
    next = pair.map((at) => at + 1);
  }
  addChangeUpTo([left.length, right.length]);
  return runs;
}
