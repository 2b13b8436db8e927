// The page's controls: native elements, so that keyboards and screen readers know them.
// Each is drawn by the function named in its model's `kind`.

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function follow(model, names, update) {
  names.forEach((name) => model.on(name, update));
  update();
}

function labelled(model, control) {
  control.id = "control";
  const label = make("label", { htmlFor: "control", textContent: model.label });
  if (model.help) label.title = control.ariaDescription = model.help;
  return label;
}

function sliderControl(model) {
  const slider = make("input", { type: "range", min: 0, max: 1000, step: "any", ariaLabel: model.label });
  const typed = make("input", { type: "text", inputMode: "decimal" });
  const [to, from] = model.log ? [Math.log10, (v) => 10 ** v] : [(v) => v, (v) => v];
  const [low, high] = [to(model.start), to(model.end)];
  const tidy = (v) => (model.log ? Number(v.toPrecision(3)) : Number((Math.round(v / model.step) * model.step).toPrecision(10)));
  let shown, timer;
  const show = (v) => {
    const position = (1000 * (to(v) - low)) / (high - low);
    slider.value = v === null || !(position > 0) ? 0 : position;
    const text = model.log && v >= 1e4 ? Number(v.toPrecision(6)).toExponential().replace("+", "") : v && Number(v.toPrecision(9));
    typed.value = slider.ariaValueText = text ?? "";
    typed.ariaInvalid = false;
    shown = v;
  };
  follow(model, ["value"], () => show(model.value));
  // One value a frame, or a few if frames are slow: the server would only throw the others away.
  const send = (arrival) => {
    clearTimeout(timer);
    removeEventListener("frame", send);
    timer = null;
    if (shown === model.value) return;
    arrival?.preventDefault();
    model.value = shown;
    timer = setTimeout(send, 250);
    addEventListener("frame", send);
  };
  const set = (v) => {
    show(Math.min(Math.max(tidy(v), model.start), model.end));
    if (!timer) send();
  };
  slider.oninput = () => set(from(low + ((high - low) * slider.value) / 1000));
  slider.onkeydown = (event) => {
    const steps = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10 }[event.key];
    if (!steps) return;
    event.preventDefault();
    const now = shown || (model.log ? model.start : shown);
    set(model.log ? now * 10 ** (steps / 20) : now + steps * model.step);
  };
  typed.onchange = () => {
    // A comma could be a decimal mark or a thousands separator, so it is not guessed at.
    const v = /^\s*[-+]?[\d.]+(e[-+]?\d+)?\s*$/i.test(typed.value) ? Number(typed.value) : NaN;
    typed.ariaInvalid = !Number.isFinite(v);
    typed.setCustomValidity(Number.isFinite(v) ? "" : "Type a number such as 0.5 or 2e6, with no commas.");
    if (typed.reportValidity()) model.value = v;
  };
  return make("div", { className: "ranged" }, labelled(model, typed), slider, typed);
}

function choice(model) {
  const select = make("select", { onchange: () => { model.value = select.value; } });
  follow(model, ["options", "value"], () => {
    select.replaceChildren(...model.options.map(([value, text]) => make("option", { value, text })));
    select.value = model.value;
  });
  return make("div", { className: `field ${model.heading ? "heading" : ""}` }, labelled(model, select), select);
}

function entry(model) {
  const input = make("input", { type: "text", placeholder: model.placeholder, maxLength: 200000 });
  input.onchange = () => { model.value = input.value; };
  follow(model, ["value"], () => { input.value = model.value; });
  return make("div", { className: "field" }, labelled(model, input), input);
}

function checks(model) {
  const boxes = model.options.map(([value]) => make("input", { type: "checkbox", value }));
  const row = make("div", { className: "row ticks" }, ...boxes.map((box, i) => make("label", {}, box, model.options[i][1])));
  row.onchange = () => { model.value = boxes.filter((box) => box.checked).map((box) => box.value); };
  if (model.help) row.title = model.help;
  follow(model, ["value"], () => boxes.forEach((box) => { box.checked = model.value.includes(box.value); }));
  return row;
}

function tabs(model) {
  const buttons = model.options.map(([value, textContent]) =>
    make("button", { role: "tab", textContent, onclick: () => { model.value = value; } }));
  follow(model, ["value"], () => buttons.forEach((button, i) => { button.ariaSelected = model.options[i][0] === model.value; }));
  const list = make("nav", { role: "tablist" }, ...buttons);
  list.onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (step) buttons.at((buttons.indexOf(event.target) + step) % buttons.length).focus();
  };
  return list;
}

// Buttons that the server answers, with a file to save if it has one.
function buttons(model) {
  const all = model.options.map(([action, textContent]) => {
    const button = make("button", { textContent, ariaLabel: `${model.label} ${textContent}`.trim() });
    button.onclick = () => { button.ariaBusy = true; model.send_msg({ action }); };
    return button;
  });
  model.on("msg:custom", ({ action, name, content }) => {
    all[model.options.findIndex(([each]) => each === action)].ariaBusy = false;
    if (!name) return;
    const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]));
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
  return make("div", { className: "row" }, ...(model.label ? [make("span", { className: "quiet" }, model.label)] : []), ...all);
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
  return make("div", {}, make("button", { textContent: model.label, title: model.help, onclick: () => input.click() }), input);
}

function markup(model) {
  const box = make("div");
  follow(model, ["html"], () => { box.innerHTML = model.html; });
  return box;
}

// Tells the server when a frame has arrived, so that it makes the next while this one is painted,
// and keeps the address bar up to date.
function beacon(model) {
  follow(model, ["frame"], () => queueMicrotask(() => {
    const [frame, settled] = model.frame;
    const calm = dispatchEvent(new Event("frame", { cancelable: true }));
    model.send_msg({ frame });
    requestAnimationFrame(() => setTimeout(() => {
      document.body.dataset.frame = frame;
      document.body.ariaBusy = !(settled && calm);
    }));
  }));
  let timer;
  model.on("query", () => {
    clearTimeout(timer);  // Browsers limit how often the address may change.
    timer = setTimeout(() => history.replaceState(null, "", model.query || location.pathname), 150);
  });
  return make("span");
}

// Bokeh 3.10 does not notice that a control's height has taken room from a plot.
function keepLaidOut(element, root) {
  let height = 0;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.height === height || !element.isConnected) return;
    height = contentRect.height;
    cancelAnimationFrame(root.layoutDue);
    root.layoutDue = requestAnimationFrame(() => root.invalidate_layout());
  }).observe(element);
}

export function render({ model, view }) {
  const element = { slider: sliderControl, choice, entry, checks, tabs, buttons, upload, markup, beacon }[model.kind](model);
  keepLaidOut(element, view.root);
  return element;
}
