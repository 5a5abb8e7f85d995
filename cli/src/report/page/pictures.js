
const [TOLERATED, WRONG] = [1, 2];
const MARK_COLORS = { [TOLERATED]: "#2050a0", [WRONG]: "#ff3030" };
/** The least size of a mark, in CSS pixels. A texel may be far smaller. */
const MARK_SIZE = 3;
/** The fewest texels across that zooming leaves in view. */
const FEWEST_TEXELS = 4;

/**
 * One output on every profile, each over its difference. All share one zoom and one chosen texel.
 * Layers go from the top down, and row 0 of each is at its bottom.
 */
class PictureView {
  constructor(picture, blob, entry, profiles) {
    const [width, height, layers] = picture.size;
    const count = width * height * layers;
    const Words = { float: Float32Array, uint: Uint32Array, sint: Int32Array }[picture.words];
    Object.assign(this, { picture, width, height, rows: height * layers, zoom: 1, center: [0, 0], chosen: null });
    const panel = (heading, texels, marks) => ({
      heading,
      texels: new Words(blob, texels, 4 * count),
      marks: marks === undefined ? null : new Uint8Array(blob, marks, count),
      canvases: (marks === undefined ? ["picture"] : ["picture", "difference"]).map((kind) => this.canvas(kind)),
      values: element("div", { className: "values" }),
    });
    const results = picture.results.flatMap((shown, column) =>
      shown ? [panel([profiles[column].name, " ", badge(entry.verdicts[column])], shown.texels, shown.marks)] : []);
    this.panels = [panel([quiet("against "), picture.against], picture.want), ...results];
    this.wrong = [];
    for (let texel = 0; texel < count; texel++) {
      if (results.some(({ marks }) => marks[texel] === WRONG)) this.wrong.push(texel);
    }
    this.channels = element("select", { ariaLabel: "Channels", onchange: () => this.draw() },
      ["Colour", ...["Red", "Green", "Blue", "Alpha"].slice(0, picture.channels)].map((name, at) => new Option(name, at - 1)));
    this.place = element("output", { className: "place" });
    const controls = element("div", { className: "controls" },
      button("Zoom in", () => this.zoomBy(2)), button("Zoom out", () => this.zoomBy(0.5)), button("Fit", () => this.zoomBy(0)),
      this.channels, this.wrong.length ? button(`Next of ${this.wrong.length} wrong`, () => this.chooseNextWrong()) : "", this.place);
    const legend = element("div", { className: "quiet" },
      "In a difference, black is equal to this picture, blue is within tolerance, and red is not. Click for a pixel's values; drag to move.");
    const figures = this.panels.map(({ heading, canvases, values }) =>
      element("figure", {}, element("h4", {}, heading), canvases[0], canvases[1] ?? legend, values));
    this.element = element("section", {},
      element("h3", {}, picture.name, quiet(` ${picture.size.slice(0, layers > 1 ? 3 : 2).join(" × ")}`)),
      controls, element("div", { className: "pictures" }, figures));
    this.element.style.setProperty("--shape", clamp(width / this.rows, 0.5, 4));
    this.chosen = this.wrong[0] ?? null;
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  canvas(className) {
    const canvas = element("canvas", { className });
    let travel = 0;
    canvas.onpointerdown = (event) => {
      travel = 0;
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = ({ buttons, movementX, movementY }) => {
      if (!buttons) return;
      travel += Math.abs(movementX) + Math.abs(movementY);
      const scale = this.view(canvas).scale / devicePixelRatio;
      this.center = [this.center[0] - movementX / scale, this.center[1] - movementY / scale];
      this.draw();
    };
    canvas.onclick = ({ offsetX, offsetY }) => {
      if (travel > MARK_SIZE) return;
      this.chosen = this.texelAt(this.view(canvas), offsetX * devicePixelRatio, offsetY * devicePixelRatio);
      this.draw();
    };
    return canvas;
  }

  /** The pixels of the canvas for each texel, and the place in the whole picture of its top left corner. */
  view({ width, height }) {
    const scale = this.zoom * Math.min(width / this.width, height / this.rows);
    const corner = (axis, seen, whole) => {
      this.center[axis] = seen >= whole ? whole / 2 : clamp(this.center[axis], seen / 2, whole - seen / 2);
      return this.center[axis] - seen / 2;
    };
    return { scale, left: corner(0, width / scale, this.width), top: corner(1, height / scale, this.rows) };
  }

  /** From a row in memory to a row on the screen, and back. */
  flip(row) {
    return row - (row % this.height) + this.height - 1 - (row % this.height);
  }

  texelAt({ scale, left, top }, x, y) {
    const [column, row] = [Math.floor(left + x / scale), Math.floor(top + y / scale)];
    return column < 0 || column >= this.width || row < 0 || row >= this.rows ? null : this.flip(row) * this.width + column;
  }

  middleOf(texel) {
    return [(texel % this.width) + 0.5, this.flip(Math.floor(texel / this.width)) + 0.5];
  }

  /** The square of a texel on the canvas. It is grown to the least size, and kept inside if the texel is. */
  square({ scale, left, top }, canvas, texel, least) {
    const [x, y] = this.middleOf(texel);
    const size = Math.ceil(Math.max(scale, least * devicePixelRatio));
    const start = (middle, length) => {
      const isGrownInView = size > Math.ceil(scale) && middle >= 0 && middle <= length;
      return Math.round(isGrownInView ? clamp(middle - size / 2, 0, length - size) : middle - size / 2);
    };
    return [start((x - left) * scale, canvas.width), start((y - top) * scale, canvas.height), size, size];
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1, Math.max(this.width, this.rows) / FEWEST_TEXELS);
    if (this.chosen !== null) this.center = this.middleOf(this.chosen);
    this.draw();
  }

  chooseNextWrong() {
    this.chosen = this.wrong.find((texel) => texel > (this.chosen ?? -1)) ?? this.wrong[0];
    this.zoomBy(1);
  }

  draw() {
    if (!this.element.isConnected) return;
    for (const panel of this.panels) {
      panel.canvases.forEach((canvas, isDifference) => {
        canvas.width = Math.max(1, canvas.clientWidth * devicePixelRatio);
        canvas.height = Math.max(1, canvas.clientHeight * devicePixelRatio);
        const [context, view] = [canvas.getContext("2d"), this.view(canvas)];
        if (isDifference) this.drawMarks(context, view, panel.marks);
        else this.drawTexels(context, view, panel.texels);
        if (this.chosen === null) return;
        const [x, y, size] = this.square(view, canvas, this.chosen, 3 * MARK_SIZE);
        // The frame is drawn under a difference's marks, so that it hides none.
        context.strokeStyle = "#fff";
        context.globalCompositeOperation = isDifference ? "destination-over" : "difference";
        context.strokeRect(x - 0.5, y - 0.5, size + 1, size + 1);
      });
      panel.values.replaceChildren(...this.valuesOf(panel));
    }
    this.place.value = this.chosen === null ? "" : this.placeOf(this.chosen);
  }

  /** Floats are clamped from 0 to 1, and integers show their low byte. */
  drawTexels(context, view, texels) {
    const image = context.createImageData(context.canvas.width, context.canvas.height);
    const level = this.picture.words === "float" ? (value) => value * 255 : (value) => value & 0xff;
    const only = this.picture.channels === 1 ? 0 : Number(this.channels.value);
    for (let y = 0, at = 0; y < image.height; y++) {
      for (let x = 0; x < image.width; x++, at += 4) {
        const texel = this.texelAt(view, x + 0.5, y + 0.5);
        if (texel === null) continue;
        for (let channel = 0; channel < 3; channel++) image.data[at + channel] = level(texels[4 * texel + (only < 0 ? channel : only)]);
        image.data[at + 3] = 255;
      }
    }
    context.putImageData(image, 0, 0);
  }

  /** Marks are drawn and not sampled, and the wrong ones last, so that none is lost however small the picture is. */
  drawMarks(context, view, marks) {
    for (const [mark, least] of [[TOLERATED, 1], [WRONG, MARK_SIZE]]) {
      context.fillStyle = MARK_COLORS[mark];
      for (let texel = marks.indexOf(mark); texel >= 0; texel = marks.indexOf(mark, texel + 1)) {
        context.fillRect(...this.square(view, context.canvas, texel, least));
      }
    }
  }

  placeOf(texel) {
    const row = Math.floor(texel / this.width);
    const layer = this.rows > this.height ? ` of layer ${Math.floor(row / this.height)}` : "";
    return `(${texel % this.width}, ${row % this.height})${layer}`;
  }

  valuesOf({ texels, marks }) {
    if (this.chosen === null) return [];
    return [..."rgba"].slice(0, this.picture.channels).map((name, channel) => {
      const [value, wanted] = [texels, this.panels[0].texels].map((all) => all[4 * this.chosen + channel]);
      const className = marks?.[this.chosen] === WRONG && !Object.is(value, wanted) ? "error" : "";
      return element("div", { className }, `${name} ${this.picture.words === "float" ? spell(value) : value}`);
    });
  }
}

/** The fewest digits that give a 32-bit float back. */
function spell(value) {
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; digits <= 9; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return String(rounded);
  }
  return String(value);
}
