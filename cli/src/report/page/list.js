
const ROW_HEIGHT = 26;

/** The list of cases. Only the rows in view exist, so its length costs nothing. */
class CaseList {
  constructor({ cases, profiles }, linkTo, onChoose) {
    Object.assign(this, { cases, linkTo, onChoose, shown: cases, chosen: null, rows: new Map() });
    cases.forEach((entry, number) => {
      entry.number = number;
      entry.words = [entry.name, entry.about, ...entry.verdicts, ...entry.fallbacks].join(" ").toLowerCase();
    });
    const headings = profiles.map(({ name }) => element("b", { title: name }, element("span", {}, element("bdi", {}, name))));
    byId("columns").append(element("b", {}, "case"), ...headings);
    byId("list").style.cssText = `--profiles: ${profiles.length}; --row: ${ROW_HEIGHT}px`;

    this.selections = new Map([["", () => true], ["any", (entry) => entry.failing.length]]);
    profiles.forEach(({ name }, column) => this.selections.set(`on:${name}`, (entry) => entry.failing.includes(column)));
    for (const [value, selects] of this.selections) {
      const label = { "": "All cases", any: "Failing anywhere" }[value] ?? value.replace("on:", "Failing on ");
      byId("failing").append(new Option(`${label} (${cases.filter(selects).length})`, value));
    }
    byId("list").onscroll = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(byId("list"));
  }

  /** Applies what the filter's controls say. */
  filter() {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    const selects = this.selections.get(byId("failing").value);
    this.shown = this.cases.filter((entry) => selects(entry) && words.every((word) => entry.words.includes(word)));
    byId("count").value = `${this.shown.length} shown`;
    byId("rows").style.height = `${this.shown.length * ROW_HEIGHT}px`;
    byId("list").scrollTop = 0;
    this.reveal();
  }

  /** Marks a case, and takes the focus along if the list has it. */
  choose(entry) {
    const hasFocus = byId("list").contains(document.activeElement);
    this.chosen = entry;
    this.reveal();
    if (hasFocus) this.focus();
  }

  focus() {
    this.rows.get(this.chosen)?.focus({ preventScroll: true });
  }

  /** The case so many rows from the chosen one, or the first if that is not shown. */
  neighbour(distance) {
    const position = this.shown.indexOf(this.chosen);
    return this.shown[position < 0 ? 0 : clamp(position + distance, 0, this.shown.length - 1)];
  }

  reveal() {
    const [list, top] = [byId("list"), this.shown.indexOf(this.chosen) * ROW_HEIGHT];
    const room = list.clientHeight - byId("columns").offsetHeight;
    if (top >= 0) list.scrollTop = clamp(list.scrollTop, top + ROW_HEIGHT - room, top);
    this.draw();
  }

  /** Rows that stay in view are kept, and so is the chosen one, since it may have the focus. */
  draw() {
    const { scrollTop, clientHeight } = byId("list");
    const [first, last] = [scrollTop, scrollTop + clientHeight].map((y) => Math.floor(y / ROW_HEIGHT));
    const positions = new Map(this.shown.slice(first, last + 1).map((entry, at) => [entry, first + at]));
    const chosen = this.shown.indexOf(this.chosen);
    if (chosen >= 0) positions.set(this.chosen, chosen);
    for (const [entry, row] of this.rows) {
      if (!positions.has(entry) && this.rows.delete(entry)) row.remove();
    }
    let before = null;
    for (const [entry, position] of [...positions].sort((one, other) => other[1] - one[1])) {
      if (!this.rows.has(entry)) this.rows.set(entry, byId("rows").insertBefore(this.row(entry), before));
      before = this.rows.get(entry);
      before.style.top = `${position * ROW_HEIGHT}px`;
      before.ariaCurrent = entry === this.chosen ? "true" : null;
      before.tabIndex = position === (chosen < 0 ? first : chosen) ? 0 : -1;
    }
  }

  row(entry) {
    const onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.onChoose(entry);
    };
    const name = element("span", { title: entry.name }, element("bdi", {}, entry.name));
    return element("a", { className: "row", href: this.linkTo(entry), onclick }, name, entry.verdicts.map(badge));
  }
}
