// Drags a slider at 60 events a second, and resolves to each event's wait, in ms, until a map that
// takes it into account has been painted. The value shown is read from the page's own sentence.
async (slider, seconds) => {
  const [map] = [...Bokeh.index.query((view) => view.model.name === "map")].filter((view) => view.el.checkVisibility());
  const sentence = [...Bokeh.documents[0].all_models].find((model) => /^&lt;h2.*deeper than/.test(model.text));
  const typed = slider.parentElement.querySelector("input[type=text]");
  const waits = [];
  let waiting = [];
  const painted = () => {
    const shown = Number(sentence.text.match(/deeper than ([\d.]+) m/)[1]);
    const done = waiting.findLastIndex(([value]) => value === shown) + 1;
    waits.push(...waiting.slice(0, done).map(([, time]) => performance.now() - time));
    waiting = waiting.slice(done);
  };
  map.repainted.connect(painted);
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const end = performance.now() + 1000 * seconds;
  for (let i = Math.floor(Math.random() * 100); performance.now() < end; i++) {
    slider.value = 200 + ((3 * i) % 600);
    slider.dispatchEvent(new Event("input"));
    waiting.push([Number(typed.value), performance.now()]);
    await pause(16);
  }
  for (let i = 0; waiting.length && i < 100; i++) await pause(100);
  map.repainted.disconnect(painted);
  return [...waits, ...waiting.map(([, time]) => performance.now() - time)];
}
