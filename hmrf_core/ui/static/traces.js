// Plotly traces for what lies over the sites. Their only text is numbers.

const LABEL_SIZE = 11;

/** Lines through {x, y}, broken wherever a coordinate is null. */
export function pathTrace(path, line) {
  return { type: "scatter", mode: "lines", x: path?.x ?? [], y: path?.y ?? [], line };
}

export function markTraces({ x, y, numbers, route, symbol, size, fill, edge, ink }) {
  if (route) return [pathTrace({ x, y }, { color: fill, width: 2 })];
  const marker = { symbol, size, color: fill, line: { color: edge, width: size > 12 ? 1.5 : 1 } };
  const labels = numbers && {
    mode: "markers+text",
    text: numbers.map(String),
    textfont: { color: ink, size: LABEL_SIZE, weight: 600 },
  };
  return [{ type: "scatter", mode: "markers", x, y, marker, ...labels }];
}
