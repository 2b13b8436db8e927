// The browser's end of the page: frames, menus, the address bar, files and the connection.

const { body } = document;
const all = (selector) => [...document.querySelectorAll(selector)];
let isFrameDue = false;  // Laying out one frame can resize a map, which asks for another.

// When a frame arrives, a slider with a newer value sends it. Otherwise the server hears of the calm.
function paceFrames(model, send) {
  const arrived = () => queueMicrotask(() => {
    const [frame, settled] = model.frame;
    isFrameDue = false;
    const calm = dispatchEvent(new Event("frame", { cancelable: true }));
    if (calm) send({ calm: frame });
    requestAnimationFrame(() => setTimeout(() => {
      body.dataset.frame = frame;
      body.ariaBusy = !(settled && calm) || isFrameDue;
    }));
  });
  model.on("frame", arrived);
  arrived();
}

function wireMenus() {
  const openers = all(".opener");
  const open = (chosen) => openers.forEach((opener) => { opener.ariaExpanded = opener === chosen; });
  for (const opener of openers) opener.onclick = () => open(opener.ariaExpanded === "true" ? null : opener);
  addEventListener("click", ({ target }) => target.closest(".opener, #display") || open(null));
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    openers.find((opener) => opener.ariaExpanded === "true")?.focus();
    open(null);
  });
  const [fold, sidebar] = all("#fold, #sidebar");
  const describe = () => { fold.ariaExpanded = sidebar.offsetWidth > 0; };
  fold.onclick = () => { body.dataset.sidebar = sidebar.offsetWidth ? "folded" : "open"; };
  new ResizeObserver(describe).observe(sidebar);
  describe();
}

function wireTabs(model, send) {
  const tabs = all("[data-view]");
  tabs.forEach((tab, index) => {
    tab.onclick = () => send({ view: tab.dataset.view });
    tab.onkeydown = ({ key }) => {
      const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[key];
      if (step) tabs.at((index + step) % tabs.length).focus();
    };
  });
  const show = () => tabs.forEach((tab) => {
    tab.ariaSelected = tab.dataset.view === model.view;
    if (tab.dataset.view === model.view) Object.assign(all("#views")[0], { textContent: tab.textContent, ariaLabel: `View: ${tab.textContent}` });
  });
  model.on("view", show);
  show();
}

// The maps announce what is done to them. See map.js.
function wireMaps(model, bokehDocument, send) {
  const shared = (bokehDocument.ghaut ??= { extent: null, maps: new Set() });
  const show = (extent) => {
    shared.extent = extent;
    shared.maps.forEach((map) => map.fit());
  };
  show(model.extent);
  model.on("msg:custom", ({ extent }) => extent && show(extent[0]));
  for (const name of ["site", "tap"]) addEventListener(`ghaut-${name}`, ({ detail }) => send({ [name]: detail }));
  // A pan or a resize is sent once it pauses. Until then a frame is still due.
  for (const name of ["extent", "size"]) {
    let [timer, sent] = [null, null];
    const flush = (detail) => {
      timer = null;
      send({ [name]: detail });
    };
    addEventListener("frame", (arrival) => timer && arrival.preventDefault());
    addEventListener(`ghaut-${name}`, ({ detail }) => {
      if (name === "size" && String(detail) === sent) return;
      sent = String(detail);
      body.ariaBusy = isFrameDue = true;
      clearTimeout(timer);
      timer = setTimeout(flush, 100, detail);
    });
  }
  shared.maps.forEach((map) => map.announceSize());
}

// Each change is a step that Back undoes; but a drag, or a quick run of changes, is only one.
function keepHistory(model, send) {
  let [, written] = model.address;
  let [held, continuing, timer] = [false, false, null];
  const write = () => {
    const [query, step] = model.address;
    const isNew = step !== written && !continuing;
    history[isNew ? "pushState" : "replaceState"](null, "", query || location.pathname);
    continuing ||= isNew;
    written = step;
  };
  const finish = () => {
    clearTimeout(timer);
    if (continuing) write();
    continuing = false;
  };
  // Changing the address is slow, and browsers limit it, so a run is written only as it starts and ends.
  const finishSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => (held ? continuing && write() : finish()), 300);
  };
  model.on("address", () => {
    if (!continuing) write();
    finishSoon();
  });
  addEventListener("pointerdown", () => { finish(); held = true; }, true);
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => { held = false; finishSoon(); }, true);
  addEventListener("keydown", ({ key }) => key.startsWith("Arrow") || finish(), true);
  addEventListener("popstate", () => {
    continuing = false;
    send({ query: location.search });
  });
  return finish;
}

function saveFile([download, content]) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]));
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// A socket can close, or only fall silent. Either way the address holds the state, so a reload
// restores it, and is tried as soon as the server answers.
function watchConnection(model, bokehDocument, connection, beforeReload) {
  const [DIM, LOST, GIVE_UP] = [700, 4000, 10000];
  let [asked, slow] = [null, false];
  const show = () => {
    const silence = connection.closed ? Infinity : asked ? performance.now() - asked : 0;
    const [notice] = all("#lost");
    body.toggleAttribute("data-stale", slow || silence > DIM);
    if (notice.hidden === silence > LOST) {
      const lost = body.toggleAttribute("data-lost", silence > LOST);
      Object.assign(notice, { hidden: !lost, role: lost ? "alert" : null });
      for (const part of all("header, #body")) part.inert = lost;
    }
    return silence;
  };
  model.on("frame", () => { [asked, slow] = [null, false]; show(); });
  model.on("msg:custom", (message) => { [asked, slow] = [null, slow || Boolean(message.slow)]; show(); });
  bokehDocument.on_event("connection_lost", () => { connection.closed = true; show(); });
  const probe = document.querySelector("script[src*=bokeh]").src;
  const isUp = () => fetch(probe, { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(3000) }).then(({ ok }) => ok, () => false);
  const tick = async () => {
    if (show() > GIVE_UP && (await isUp()) && show() > GIVE_UP) {
      beforeReload();
      return location.reload();
    }
    if (!asked) {
      asked = performance.now();
      connection.send({ ping: true });
    }
    setTimeout(tick, 1000);
  };
  setTimeout(tick, 1000);
}

export function render({ model, view }) {
  const bokehDocument = view.model.document;
  const connection = { closed: false, send: (message) => connection.closed || model.send_msg(message) };
  paceFrames(model, connection.send);
  wireMenus();
  wireTabs(model, connection.send);
  wireMaps(model, bokehDocument, connection.send);
  watchConnection(model, bokehDocument, connection, keepHistory(model, connection.send));
  model.on("msg:custom", ({ file }) => file && saveFile(file));
  // In a list of numbers, Enter means "done", as it does in every other box.
  addEventListener("keydown", (event) => {
    const [box] = event.composedPath();
    if (event.key !== "Enter" || box.localName !== "textarea") return;
    event.preventDefault();
    box.dispatchEvent(new Event("change"));
  });
  return document.createElement("span");
}
