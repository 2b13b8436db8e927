// The body of the hover's formatter. A cell with no value holds −1000 times its status.
const two = (v) => Number(v.toPrecision(2)).toLocaleString("en", { maximumFractionDigits: 8 });
if (value === null) return "…";
if (value <= -1000) return statuses[-value / 1000];
switch (format) {
  case "output": return value ? `${two(value)} ${unit}` : zero;
  case "category": return categories[value];
  case "ratio": return value >= 1 ? `×${two(value)}` : `÷${two(1 / value)}`;
  case "difference": return `${value > 0 ? "+" : ""}${two(100 * value)} points`;
}
if (value < 1e-6) return "too small to estimate";
const odds = two(1 / value);
return `${value >= 0.995 ? "over 99" : two(100 * value)}%${odds === "1" ? "" : `, 1 in ${odds}`}`;
