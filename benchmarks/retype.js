// Types a value, and resolves to the ms until a map is first painted, and until the final one is.
async (box, value) => {
  const [map] = [...Bokeh.index.query((view) => view.model.name === "map")].filter((view) => view.el.checkVisibility());
  const title = [...Bokeh.documents[0].all_models].find((model) => /^&lt;h2/.test(model.text));
  const began = performance.now();
  let first;
  return new Promise((resolve) => {
    const painted = () => {
      const now = performance.now() - began;
      first ??= now;
      if (!title.text.includes("Draft")) {
        map.repainted.disconnect(painted);
        setTimeout(resolve, 500, [first, now]);
      }
    };
    map.repainted.connect(painted);
    box.value = value;
    box.dispatchEvent(new Event("change"));
  });
}
