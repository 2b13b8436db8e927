// How a map behaves in a browser. It runs whenever a plot's size changes.
//
// All the maps of a document show one `extent`: a box of the grid's own shape, which each fits into
// its frame. It changes only when someone pans or zooms, so no resize can make it creep.
// What a person does is announced as events on the window, for the page to tell its server.

const announce = (name, detail) => dispatchEvent(new CustomEvent(`ghaut-${name}`, { detail }));
const middle = ([west, south, east, north]) => [(west + east) / 2, (south + north) / 2];
const sides = ([west, south, east, north]) => [east - west, north - south];
const box = ([x, y], [width, height]) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2];

class GhautMap {
  constructor(view, { home, step, em }, shared) {
    Object.assign(this, { view, plot: view.model, home, step, em, shared });
    const { x_range: x, y_range: y } = this.plot;
    for (const range of [x, y]) range.change.connect(() => this.fitting || queueMicrotask(() => this.moved()));
    for (const name of ["tap", "doubletap"]) {  // Bokeh takes any quick second click for a double.
      this.plot.on_event(name, (event) => this.pick([event.x, event.y], "tap"));
    }
    for (const cells of this.named("Cells")) cells.data_source.properties.data.change.connect(() => this.detail());
    this.addKeyboard();
    this.addButtons();
    view.canvas_view.events_el.style.touchAction = "var(--touch, none)";
    // Bokeh misses a change of size that comes with new text beside the plot.
    new ResizeObserver(([{ contentRect: { width, height } }]) => {
      const missed = Math.abs(width - this.plot.outer_width) > 1 || Math.abs(height - this.plot.outer_height) > 1;
      if (missed && width && !view.is_destroyed) view.invalidate_layout();
    }).observe(view.el);
  }

  named(name) {
    return this.plot.renderers.filter((renderer) => renderer.name === name);
  }

  get size() {
    return [this.plot.inner_width, this.plot.inner_height];
  }

  announceSize() {
    if (this.size.every((side) => side > 1)) announce("size", this.size.map((side) => Math.floor(side * devicePixelRatio)));
  }

  get shown() {
    const { x_range: x, y_range: y } = this.plot;
    return [x.start, y.start, x.end, y.end];
  }

  fit() {
    const [width, height] = this.size;
    if (!(width > 1 && height > 1)) return;
    const extent = this.shared.extent ?? this.home;
    this.pixel = Math.max(sides(extent)[0] / width, sides(extent)[1] / height);
    const [west, south, east, north] = (this.fitted = box(middle(extent), [this.pixel * width, this.pixel * height]));
    this.fitting = true;
    this.plot.x_range.setv({ start: west, end: east });
    this.plot.y_range.setv({ start: south, end: north });
    this.fitting = false;
    this.detail();
    const zoom = 1 / (this.pixel * this.em);
    if (Math.abs(zoom / this.plot.x_range.zoom - 1) < 1e-9) return;
    this.plot.x_range.zoom = zoom;
    for (const { view } of this.plot.renderers) if (view.filter.code) view.filter.change.emit();
  }

  // Of several levels of detail, show the finest that loses no cell between pixels.
  detail() {
    const levels = this.named("Cells");
    const fits = ({ data_source: { data } }) => data.dw[0] / data.image[0].shape[1] >= this.pixel / devicePixelRatio;
    const chosen = levels.find(fits) ?? levels.at(-1);
    for (const level of levels) level.visible = level === chosen;
  }

  moved() {
    if (!this.fitted || this.shown.join() === this.fitted.join()) return;
    const [[width, height], whole] = [sides(this.shown), sides(this.home)];
    this.show(middle(this.shown), Math.min(width / whole[0], height / whole[1]));
  }

  // `share` is of the whole grid's width and height.
  show(centre, share) {
    const whole = sides(this.home);
    const bounded = Math.min(Math.max(share, (3 * this.step[0]) / whole[0]), 2);
    this.setExtent(box(centre, whole.map((side) => side * bounded)));
  }

  setExtent(extent) {
    this.shared.extent = extent;
    this.shared.maps.forEach((map) => map.fit());
    announce("extent", extent);
  }

  zoom(factor, centre) {
    const extent = this.shared.extent ?? this.home;
    this.show(centre ?? middle(extent), sides(extent)[0] / sides(this.home)[0] / factor);
  }

  // A finger or a key has no hover, so one is made at the point.
  pick([x, y], gesture) {
    this.cursor = [x, y];
    announce(gesture, this.cursor);
    const { frame, canvas_view: { events_el } } = this.view;
    const { left, top } = events_el.getBoundingClientRect();
    const at = { clientX: left + frame.x_scale.compute(x), clientY: top + frame.y_scale.compute(y) };
    const hover = new PointerEvent("pointermove", { ...at, pointerType: "mouse", isPrimary: true });
    setTimeout(() => events_el.dispatchEvent(hover), 50);  // After the finger has left.
  }

  addKeyboard() {
    const { el } = this.view;
    el.tabIndex = 0;
    el.role = "application";
    el.ariaLabel = "Map. Arrow keys move the site, with Shift by more; Enter taps there; plus and minus zoom; Home shows all.";
    el.onblur = () => { this.cursor = null; };
    el.onkeydown = (event) => {
      if (event.composedPath()[0] !== el || event.ctrlKey || event.altKey || event.metaKey) return;
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1], Enter: [0, 0] }[event.key];
      const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key];
      if (way) this.walk(way, event.shiftKey ? 10 : 1);
      else if (factor) this.zoom(factor, this.cursor);
      else if (event.key === "Home") this.setExtent(null);
      else return;
      event.preventDefault();
    };
  }

  walk(way, strides) {
    const site = this.named("Site")[0]?.data_source.data;
    const from = this.cursor ?? (site?.x.length ? [site.x[0], site.y[0]] : middle(this.shown));
    const to = from.map((at, i) => {
      const next = at + way[i] * strides * this.step[i] * Math.ceil((3 * this.pixel) / this.step[i]);
      return Math.min(Math.max(next, this.home[i] + this.step[i] / 2), this.home[i + 2] - this.step[i] / 2);
    });
    if (to.some((at, i) => at < this.shown[i] || at > this.shown[i + 2])) this.zoom(1, to);
    this.pick(to, way.some(Boolean) ? "site" : "tap");  // Enter is a tap, which can add a corner.
  }

  addButtons() {
    const bar = document.createElement("div");
    bar.style = "position: absolute; top: 6px; right: 6px; display: var(--zoom-buttons, grid); gap: 3px";
    const actions = [
      ["+", "Zoom in", () => this.zoom(1.5)],
      ["−", "Zoom out", () => this.zoom(1 / 1.5)],
      ["⌂", "Show the whole map", () => this.setExtent(null)],
    ];
    for (const [textContent, title, onclick] of actions) {
      const button = Object.assign(document.createElement("button"), { textContent, title, ariaLabel: title, onclick });
      button.style = `width: 28px; height: 28px; padding: 0; font: 16px/1 sans-serif; cursor: pointer;
        border: 1px solid #aab1b8; border-radius: 4px; background: #fff; color: #22272b`;
      bar.append(button);
    }
    this.buttons = bar;
  }
}

export default (options, plot, _, { index }) => {
  const view = index.find_one(plot);
  if (!view) return;
  const shared = (plot.document.ghaut ??= { extent: null, maps: new Set() });
  for (const map of shared.maps) if (map.view.is_destroyed) shared.maps.delete(map);
  const map = (view.ghaut ??= new GhautMap(view, options, shared));
  shared.maps.add(map);
  view.shadow_el.append(map.buttons);
  map.fit();
  map.announceSize();
};
