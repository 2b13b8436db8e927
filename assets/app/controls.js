// The page's own controls, as native elements. Each is drawn by the function that its `kind` names.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function follow(model, name, update) {
  model.on(name, update);
  update();
}

// In whichever form is shorter: 5e4, but 48544.2. Only what was computed, not typed, is rounded.
function written(value) {
  if (typeof value !== "number") return value ?? "";
  const figures = Number(value.toPrecision(12)) === value ? 12 : Math.min(Math.max(5, Math.log10(Math.abs(value)) + 1), 12);
  const tidy = Number(value.toPrecision(Math.floor(figures)));
  const short = tidy.toExponential().replace("+", "");
  return Math.abs(tidy) >= 1e4 && short.length < String(tidy).length ? short : String(tidy);
}

// A comma could be a decimal mark or a thousands separator, so such text is left for the server to refuse.
function read(text) {
  const value = /^\s*[-+]?[\d.]+(e[-+]?\d+)?\s*$/i.test(text) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : text;
}

function labelled(model) {
  const label = make("label", { htmlFor: "typed", textContent: model.label });
  if (!model.help) return make("div", { className: "label" }, label);
  const help = make("p", { className: "quiet", textContent: model.help, hidden: true });
  const ask = make("button", { className: "ask", textContent: "?", title: model.help, ariaLabel: "Help", ariaExpanded: false });
  ask.onclick = () => { ask.ariaExpanded = help.hidden; help.hidden = !help.hidden; };
  return make("div", { className: "label" }, label, ask, help);
}

const uncertain = (value) => value?.p50 !== undefined;
const median = (value) => (uncertain(value) ? value.p50 : value);

// Two more boxes, for a number's 5th and 95th percentiles, and the button that shows them.
function percentiles(model, start) {
  const boxes = Object.entries({ p05: "5%", p95: "95%" }).map(([key, words]) => {
    const box = make("input", { type: "text", name: key, maxLength: 22, ariaLabel: `${words} of ${model.label}` });
    box.onchange = () => { model.value = { ...model.value, [key]: read(box.value) }; };
    return box;
  });
  const row = make("div", { className: "ends quiet" }, "90% sure:", boxes[0], "to", boxes[1]);
  const toggle = make("button", { className: "ask", textContent: "±", title: "Give it a range", ariaLabel: `Doubt ${model.label}` });
  toggle.onclick = () => { model.value = uncertain(model.value) ? model.value.p50 : start(model.value); };
  const show = (value) => {
    row.hidden = !uncertain(value);
    toggle.ariaPressed = uncertain(value);
    toggle.disabled = typeof value !== "number" && !uncertain(value);
    for (const box of boxes) box.value = written(value?.[box.name]);
  };
  return { row, toggle, show };
}

function slider(model) {
  const range = make("input", { type: "range", min: 0, max: 1000, step: "any", ariaLabel: model.label });
  const typed = make("input", { type: "text", id: "typed", maxLength: 22 });
  const [to, from] = model.log ? [Math.log10, (v) => 10 ** v] : [(v) => v, (v) => v];
  const [low, high] = [to(model.start), to(model.end)];
  const tidy = (v) => (model.log ? Number(v.toPrecision(3)) : Number((Math.round(v / model.step) * model.step).toPrecision(10)));
  const ends = percentiles(model, (v) => {
    const reach = Math.min((high - low) / 12, model.log || !v ? 0.3 : Math.abs(v) / 4);
    return { p05: Math.min(tidy(from(to(v) - reach)), v), p50: v, p95: Math.max(tidy(from(to(v) + reach)), v) };
  });
  // A range moves with its median: by a factor, if that keeps a positive number so.
  const about = (v) => {
    const old = model.value;
    if (!uncertain(old)) return v;
    if (![v, ...Object.values(old)].every(Number.isFinite)) return { ...old, p50: v };
    const scales = model.start > 0 && old.p05 > 0 && v > 0 && (model.log || model.end > 2 * model.start);
    const moved = (end) => Number((scales ? (end * v) / old.p50 : end + v - old.p50).toPrecision(scales ? 3 : 10));
    return { p05: Math.min(moved(old.p05), v), p50: v, p95: Math.max(moved(old.p95), v) };
  };
  let shown, timer;
  const fit = () => { typed.style.width = `calc(${Math.max(typed.value.length, 8)}ch + 16px)`; };
  const show = (v) => {
    const position = (1000 * (to(v) - low)) / (high - low);
    range.value = v === null || !(position > 0) ? 0 : position;
    typed.value = range.ariaValueText = written(v);
    shown = v;
    fit();
  };
  follow(model, "value", () => { show(median(model.value)); ends.show(model.value); });
  follow(model, "invalid", () => { typed.ariaInvalid = model.invalid; });
  // One value a frame: the server would only throw the others away.
  const send = (arrival) => {
    clearTimeout(timer);
    removeEventListener("frame", send);
    timer = null;
    if (shown === median(model.value)) return;
    arrival?.preventDefault();
    model.value = about(shown);
    timer = setTimeout(send, 1000);
    addEventListener("frame", send);
  };
  const set = (v) => {
    show(tidy(Math.min(Math.max(v, model.start), model.end)));
    if (!timer) send();
  };
  range.oninput = () => set(from(low + ((high - low) * range.value) / 1000));
  range.onkeydown = (event) => {
    const steps = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10 }[event.key];
    if (!steps) return;
    event.preventDefault();
    const now = typeof shown === "number" && (shown > 0 || !model.log) ? shown : model.start;
    set(model.log ? now * 10 ** (steps / 20) : now + steps * model.step);
  };
  typed.oninput = fit;
  typed.onchange = () => {
    const [v, old] = [read(typed.value), model.value];
    model.value = uncertain(old) && old.p05 <= v && v <= old.p95 ? { ...old, p50: v } : about(v);
  };
  const label = labelled(model);
  if (model.doubtful) label.prepend(ends.toggle);
  return make("div", { className: "ranged" }, label, range, typed, ends.row);
}

function upload(model) {
  const input = make("input", { type: "file", hidden: true, accept: model.accept, ariaLabel: `${model.label} file` });
  input.onchange = () => {
    const [file] = input.files;
    const reader = new FileReader();
    reader.onload = () => { model.send_msg({ name: file.name, content: reader.result.split(",")[1] ?? "" }); input.value = ""; };
    // One byte past the limit is enough for the server to refuse it.
    if (file) reader.readAsDataURL(file.slice(0, model.limit + 1));
  };
  return make("div", {}, make("button", { className: "bk-btn", textContent: model.label, onclick: () => input.click() }), input);
}

export const render = ({ model }) => ({ slider, upload })[model.kind](model);
