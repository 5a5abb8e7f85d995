
/** The page as a whole. Its address holds the chosen case by name, the view and the filter. */
class Report {
  constructor(index) {
    Object.assign(this, { index, entry: null, view: "results", code: null });
    const linkTo = (entry) => `#${new URLSearchParams({ case: entry.name })}`;
    this.list = new CaseList(index, linkTo, (entry) => this.go(entry, this.view, "pushState"));
    byId("filter").oninput = byId("failing").onchange = () => {
      this.list.filter();
      this.record("replaceState");
    };
    for (const view of ["results", "code"]) byId(`show-${view}`).onclick = () => this.go(this.entry, view, "pushState");
    // An entry of the history that has no state is a link that was typed or followed.
    addEventListener("popstate", (event) => this.readAddress(event.state === null));
    addEventListener("keydown", (event) => this.press(event));
    this.readAddress(true);
  }

  /** Going back and forward changes the case, and leaves the filter as it is. */
  readAddress(takesFilter) {
    const address = new URLSearchParams(location.hash.slice(1));
    if (takesFilter) {
      byId("filter").value = address.get("filter") ?? "";
      byId("failing").value = this.list.selections.has(address.get("failing")) ? address.get("failing") : "";
      this.list.filter();
    }
    const name = address.get("case") ?? (this.list.shown[0] ?? this.index.cases[0]).name;
    const absent = { name, about: "This report has no case of that name." };
    const entry = this.index.cases.find((entry) => entry.name === name) ?? absent;
    this.go(entry, address.get("view") === "code" ? "code" : "results", "replaceState");
  }

  record(method) {
    const view = this.view === "code" ? "code" : "";
    const fields = Object.entries({ case: this.entry.name, view, filter: byId("filter").value, failing: byId("failing").value });
    const address = `#${new URLSearchParams(fields.filter(([, value]) => value))}`.replaceAll("%2F", "/");
    history[address === location.hash ? "replaceState" : method]({}, "", address);
  }

  async go(entry, view, method) {
    Object.assign(this, { entry, view, code: null });
    this.record(method);
    this.list.choose(entry);
    byId("name").textContent = entry.name;
    byId("about").textContent = entry.about;
    for (const name of ["results", "code"]) byId(`show-${name}`).ariaPressed = name === view;
    const holder = byId("content");
    holder.replaceChildren();
    holder.ariaBusy = true;
    const turn = (this.turn = {});
    const content = entry.number === undefined ? null : await unpack(`case-${entry.number}`);
    if (turn !== this.turn) return;
    if (content) holder.append(...(view === "code" ? this.codeOf(content) : this.resultsOf(content)));
    holder.ariaBusy = false;
  }

  resultsOf(content) {
    const pictures = content.pictures.map((picture) => new PictureView(picture, content.blob, this.entry, this.index.profiles).element);
    const [above, below] = [content.above, content.below].map((innerHTML) => element("div", { innerHTML }));
    return [above, ...pictures, below, content.shortened ? this.apology(content) : ""];
  }

  codeOf(content) {
    if (!content.listings.length) return [this.apology(content)];
    this.code = new CodeView(content, this.entry, this.index.profiles);
    return [this.code.element];
  }

  apology({ shortened }) {
    const noRoom = "The report had no room left for this case's pictures, bindings and code. Compare it alone to see them.";
    return element("p", { className: "quiet" }, shortened ? noRoom : "The case could not be read.");
  }

  press(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select")) return;
    const move = (distance) => () => {
      const entry = this.list.neighbour(distance);
      if (entry && entry !== this.entry) this.go(entry, this.view, "replaceState");
      this.list.focus();
    };
    const page = Math.floor(byId("list").clientHeight / ROW_HEIGHT / 2);
    const inFilter = { ArrowDown: move(0), Enter: move(0) };
    const inList = { ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(page), PageUp: move(-page), Home: move(-Infinity), End: move(Infinity) };
    const anywhere = { j: move(1), k: move(-1), n: () => this.code?.step(1), p: () => this.code?.step(-1), "/": () => byId("filter").select() };
    const action = target === byId("filter") ? inFilter[key] : (anywhere[key] ?? (byId("list").contains(target) && inList[key]));
    if (!action) return;
    event.preventDefault();
    action();
  }
}

unpack("index").then((index) => new Report(index).list.focus());
