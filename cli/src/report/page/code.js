
/** The equal lines that are shown on each side of a change. */
const CONTEXT_LINES = 3;
/** The most lines that are added to the page at once. */
const MOST_LINES = 2000;

/** Two listings of one stage, side by side, with their differences marked. */
class CodeView {
  constructor(content, entry, profiles) {
    Object.assign(this, { entry, profiles, listings: content.listings, reference: content.reference });
    const stages = [...new Set(this.listings.map((listing) => listing.stage))];
    const differs = (stage) => new Set(this.firstPair(stage).map((listing) => listing.text)).size > 1;
    this.stage = element("select", { id: "stage", ariaLabel: "Stage" }, stages.map((stage) => new Option(stage)));
    this.stage.value = stages.findLast(differs) ?? stages.at(-1);
    this.stage.onchange = () => this.showStage();
    this.ignoresIds = element("input", { id: "ignore", type: "checkbox", checked: true, onchange: () => this.compare() });
    this.pickers = ["left", "right"].map((id) => element("select", { id, ariaLabel: `Code on the ${id}`, onchange: () => this.compare() }));
    this.badges = this.pickers.map(() => element("span"));
    this.tally = element("output", { id: "changes" });
    this.lines = element("div", { className: "lines", tabIndex: 0 });
    const controls = element("div", { className: "controls" },
      this.stage, button("Previous", () => this.step(-1)), button("Next", () => this.step(1)), this.tally,
      element("label", {}, this.ignoresIds, " Ignore ids"));
    const headings = this.pickers.map((picker, side) => element("h4", {}, picker, this.badges[side]));
    this.element = element("div", { className: "code" }, controls, element("div", { className: "panes" }, headings), this.lines);
    this.showStage();
  }

  /** The reference and the first profile that fails. If there are no such two, the guest's code is the left one. */
  firstPair(stage) {
    const all = this.listings.filter((listing) => listing.stage === stage);
    const of = (column) => all.find((listing) => listing.column === column);
    const right = this.entry.failing.filter((column) => column !== this.reference).map(of).find(Boolean);
    const reference = this.reference === null ? undefined : of(this.reference);
    return right ? [reference ?? all[0], right] : [all[0], reference ?? all.at(-1)];
  }

  label({ column, name, stage, language }) {
    const shader = name === stage ? "" : `, ${name}`;
    if (column === null) return language + shader;
    return `${this.profiles[column].name}${shader} (${language}, ${this.entry.verdicts[column]})`;
  }

  showStage() {
    const stage = this.stage.value;
    this.firstPair(stage).forEach((chosen, side) => {
      const options = this.listings.flatMap((listing, number) =>
        listing.stage === stage ? [new Option(this.label(listing), number, false, listing === chosen)] : []);
      this.pickers[side].replaceChildren(...options);
    });
    this.compare();
  }

  compare() {
    const pair = this.pickers.map((picker) => this.listings[picker.value]);
    pair.forEach(({ column }, side) => this.badges[side].replaceChildren(
      column === null ? "" : badge(this.entry.verdicts[column]),
      column !== null && column === this.reference ? quiet(" reference") : ""));
    this.texts = pair.map((listing) => listing.text.trimEnd().split("\n"));
    const { language } = pair[0];
    if (language === pair[1].language) {
      const number = numbering();
      const keys = this.texts.map((lines) => (this.ignoresIds.checked ? withoutIds(lines, language, number) : lines));
      this.showRuns(diff(...keys.map((lines) => lines.map(number))));
    } else {
      // Each side scrolls by itself, as their lines do not correspond.
      const alone = (side) => ({ equal: true, starts: [0, 0], lengths: this.texts.map((lines, at) => (at === side ? lines.length : 0)) });
      this.show([0, 1].map((side) => element("div", { tabIndex: 0 }, this.rows(alone(side), 0, this.texts[side].length, [side]))), true);
      this.tally.value = "Two languages: not compared";
    }
  }

  show(children, areApart) {
    this.lines.classList.toggle("apart", areApart);
    this.lines.replaceChildren();
    for (const child of children) this.lines.append(child);
    this.lines.scrollTop = 0;
    this.changes = this.lines.querySelectorAll(".change");
    this.current = -1;
  }

  showRuns(runs) {
    const rowsOf = (run, number) => {
      const length = Math.max(...run.lengths);
      const [head, tail] = [number > 0 ? CONTEXT_LINES : 0, number < runs.length - 1 ? CONTEXT_LINES : 0];
      if (!run.equal || runs.length === 1 || length <= head + tail + 1) return this.rows(run, 0, length);
      return [...this.rows(run, 0, head), this.fold(run, head, length - tail), ...this.rows(run, length - tail, length)];
    };
    this.show(runs.map((run, number) => element("div", { className: run.equal ? "" : "change" }, rowsOf(run, number))), false);
    const count = this.changes.length;
    this.tally.value = count === 1 ? "1 difference" : `${count || "No"} differences`;
  }

  /** The rows of a run from `start` to `end`, or the first of them and a button for the rest. */
  rows(run, start, end, sides = [0, 1]) {
    const cells = (row, side) => {
      if (row >= run.lengths[side]) return [element("i"), element("span")];
      const line = run.starts[side] + row;
      return [element("i", {}, line + 1), element(run.equal ? "span" : ["del", "ins"][side], {}, this.texts[side][line])];
    };
    const length = Math.min(end - start, MOST_LINES);
    const rows = Array.from({ length }, (_, at) => element("div", { className: "line" }, sides.flatMap((side) => cells(start + at, side))));
    return start + length < end ? [...rows, this.fold(run, start + length, end, sides)] : rows;
  }

  fold(run, start, end, sides) {
    const fold = button(`Show ${end - start} more lines`, () => fold.replaceWith(...this.rows(run, start, end, sides)));
    return fold;
  }

  /** Goes to the next difference, or to the one before. */
  step(direction) {
    if (!this.changes.length) return;
    this.changes[this.current]?.classList.remove("current");
    this.current = clamp(this.current + direction, 0, this.changes.length - 1);
    this.changes[this.current].classList.add("current");
    this.changes[this.current].scrollIntoView({ block: "start" });
  }
}
