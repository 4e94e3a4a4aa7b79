// A two-sample sequence logo: residues commoner in a unit's members above the line, rarer below.
const RESIDUE_COLOURS = Object.entries({
  KRH: "#0072b2", DE: "#d55e00", STNQ: "#009e73", AVLIM: "#3a4250", FWY: "#7b3f98", C: "#c99700", GP: "#cc79a7",
});
const CAP_HEIGHT = 0.716; // of Arial, and of the fonts that stand in for it
const LOGO = { left: 64, middle: 80, up: 74, row: 13 };

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function glyph(symbol, x, bottom, width, height) {
  if (symbol === "gap") {
    return shape("rect", { x: x + 1, y: bottom - height, width: width - 2, height, fill: "#c9ced6" });
  }
  const fill = RESIDUE_COLOURS.find(([residues]) => residues.includes(symbol))[1];
  // I is a bare stroke, which would fill its column if it were stretched like the rest.
  const stretch = symbol === "I" ? 0.45 : 0.96;
  const tail = symbol === "Q" ? 0.2 * height : 0; // which hangs below the baseline
  const transform = `translate(${x + width / 2} ${bottom - tail}) scale(${width / 10} ${(height - tail) / 10 / CAP_HEIGHT})`;
  const look = { "font-weight": "bold", "text-anchor": "middle", lengthAdjust: "spacingAndGlyphs" };
  return shape("text", { transform, fill, textLength: 10 * stretch, ...look }, symbol);
}

function siteName(columns, place) {
  const position = columns.reference_position?.[place];
  const own = position == null ? "" : ` (${columns.reference_residue[place]}${position})`;
  return columns.column[place] + own;
}

function drawLogo(letters, columns, room) {
  const count = columns.column.length, { left, middle, up, row } = LOGO;
  const step = Math.max(11, Math.min(30, (room - left - 12) / count));
  const right = left + step * count, base = middle + up;
  const label = (x, y, text, anchor = "middle", fill = "#586273") =>
    shape("text", { x, y, fill, "text-anchor": anchor }, text);
  const tracks = [["consensus", columns.consensus.map(symbol => symbol === "gap" ? "–" : symbol), 1], ["column", columns.column]];
  if (columns.reference_position) {
    tracks.push(["reference", columns.reference_residue, 1], ["position", columns.reference_position]);
  }
  const width = right + 12, height = base + row * tracks.length + 5;
  const svg = shape("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Sequence logo" });
  for (let place = 0; place < count; place += 10) {
    const band = { x: left + step * place, y: 0, width: step * Math.min(5, count - place), height };
    svg.append(shape("rect", { ...band, fill: "#f5f7f9" }));
  }
  svg.append(shape("path", { d: `M${left} ${middle - up}V${base}M${left} ${middle}H${right}`, stroke: "#aab2bd" }));
  for (const [y, text] of [[middle - up + 6, "+100"], [middle + 3, "0"], [base - 2, "−100"]]) {
    svg.append(label(left - 6, y, text, "end"));
  }
  // The largest letter of a stack lies furthest from the line.
  const above = Array(count).fill(0), below = Array(count).fill(0);
  for (const [place, symbol, members, others] of [...letters].reverse()) {
    const size = up * Math.abs(members - others) / 100, commoner = members > others;
    const bottom = commoner ? middle - 1 - above[place] : middle + 1 + below[place] + size;
    (commoner ? above : below)[place] += size;
    const tip = `${symbol} at column ${siteName(columns, place)}: ${members}% of members, ${others}% of the rest`;
    const letter = glyph(symbol, left + step * place, bottom, step, size - 0.5);
    svg.append(shape("g", { opacity: commoner ? 1 : 0.45 }, shape("title", {}, tip), letter));
  }
  tracks.forEach(([name, values, every = step > 22 ? 1 : 5], at) => {
    const y = base + row * (at + 1);
    svg.append(label(left - 6, y, name, "end"));
    values.forEach((value, place) => {
      if (place % every === 0 && value) svg.append(label(left + step * (place + 0.5), y, value));
    });
  });
  return svg;
}
