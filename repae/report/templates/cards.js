// Unit cards, from the JSON of card_data.py. Users' text only ever enters as text nodes.
const CARDS_AT_FIRST = 4, CARDS_AT_ONCE = 12, LISTED_SITES = 5, LISTED_COLUMNS = 10;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const decimal = value => value.toFixed(2).replace("-", "−");

function factList(title, pairs, otherwise) {
  const lines = pairs.map(pair => {
    const line = element("p", "line", ...pair.map(text => element("span", "", text)));
    return Object.assign(line, { title: pair.join(" ") });
  });
  return element("div", "", element("h4", "", title), ...(lines.length ? lines : [otherwise]));
}

// The leading label is chosen on training rows; the test rows only decide how firmly it is put.
function headline({ labels }) {
  if (!labels.length) return "tracks no label";
  const [name, r, rows] = labels[0];
  if (r === null || rows < RULES.FEWEST_TEST_ROWS) return `may track ${name} (too few test rows to tell)`;
  return `${r >= RULES.TRACKS ? "tracks" : "only weakly follows"} ${name}`;
}

function tags({ members, share, recurrence, same_as }) {
  const size = `${members.toLocaleString("en")} members (${(100 * share).toFixed(1)}%)`;
  const [look, stability] =
    recurrence === null ? ["", "one seed only"]
    : recurrence >= RULES.RECURS ? ["good", `recurs across seeds, r = ${decimal(recurrence)}`]
    : ["warn", `unstable across seeds, r = ${decimal(recurrence)}`];
  const repeat = same_as === null ? "" : element("span", "tag", `much like unit_${same_as}`);
  return element("p", "tags", repeat, element("span", "tag", size), element("span", `tag ${look}`, stability));
}

function drawBars(letters, columns) {
  const bar = percent => Object.assign(element("i", ""), { style: `width: ${percent}%` });
  return element("div", "bars", ...letters.slice(0, LISTED_COLUMNS).flatMap(([place, , members, others]) => [
    element("span", "", columns.column[place]),
    element("span", "", bar(members), bar(others)),
    element("span", "", `${members}% of members, ${others}% of the rest`),
  ]));
}

function drawCard(card, { columns, protein, labelled }, room) {
  const sites = card.letters.filter(([, , members, others]) => members > others).slice(0, LISTED_SITES)
    .map(([place, symbol, members, others]) => [
      `${symbol} at column ${siteName(columns, place)}`, `${members}% vs ${others}%`,
    ]);
  const labels = card.labels.map(([name, r, rows]) => [
    name, r === null ? "not testable" : `${decimal(r)} (${rows.toLocaleString("en")} in test)`,
  ]);
  const title = element("h3", "", `unit_${card.unit}`, element("span", "", labelled ? ` ${headline(card)}` : ""));
  return element("div", "card",
    element("div", "bar", title, tags(card)),
    protein ? element("div", "logo", drawLogo(card.letters, columns, room)) : drawBars(card.letters, columns),
    element("div", "facts",
      protein ? factList("Signature: members vs rest", sites, "None stands out") : "",
      labelled ? factList("Labels: held-out r", labels, "None") : "",
      factList(protein ? "Top sequences" : "Top rows", card.top, "None")));
}

function setUpDeck(deck) {
  const script = deck.querySelector("script");
  if (!script) return;
  const data = JSON.parse(script.textContent);
  const [search, order, list, count, more] =
    ["input", "select", ".cards", "output", ".more"].map(selector => deck.querySelector(selector));
  const words = card => [
    `unit_${card.unit}`, ...card.labels.map(([name]) => name), ...card.top.map(([id]) => id),
    ...(data.protein ? [] : card.letters.map(([place]) => data.columns.column[place])),
  ].join(" ");
  let found;

  function extend(by) {
    const next = found.slice(list.children.length, list.children.length + by);
    list.append(...next.map(card => drawCard(card, data, deck.clientWidth - 42)));
    count.value = found.length ? `${list.children.length} of ${found.length} cards` : "No card in this page matches.";
    more.hidden = list.children.length === found.length;
  }

  function restart() {
    const unit = search.value.trim().match(/^unit[_ ](\d+)$/i);
    found = data.cards.filter(card => unit ? card.unit === +unit[1] : holdsAll(words(card), search.value));
    if (order.value) found.sort((a, b) => b[order.value] - a[order.value]);
    list.replaceChildren();
    extend(CARDS_AT_FIRST);
  }

  search.oninput = order.onchange = restart;
  more.onclick = () => extend(CARDS_AT_ONCE);
  restart();
}
