// Keeps a metre as long across as it is up, whatever the size of the plot.
export default ({ plot, home, start }) => {
  const { x_range: x, y_range: y, inner_width: width, inner_height: height } = plot;
  if (!(width > 0 && height > 0)) return;
  const fitted = ([west, south, east, north]) => {
    const size = Math.max((east - west) / width, (north - south) / height) / 2;
    const [cx, cy] = [(west + east) / 2, (south + north) / 2];
    return [cx - size * width, cy - size * height, cx + size * width, cy + size * height];
  };
  // Fitting what was asked for, not what is shown, stops the view creeping outward at each resize.
  if (x.shown?.join() !== [x.start, x.end].join()) x.asked = x.shown ? [x.start, y.start, x.end, y.end] : start;
  const [now, reset] = [fitted(x.asked), fitted(home)];
  x.shown = [now[0], now[2]];
  x.setv({ start: now[0], end: now[2], reset_start: reset[0], reset_end: reset[2] });
  y.setv({ start: now[1], end: now[3], reset_start: reset[1], reset_end: reset[3] });
};
