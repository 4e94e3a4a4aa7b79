// One article is shown at a time, and made ready when it first is. The address names it, a part of
// it, or a unit: #families/NAME/RECIPE/unit_7.
const articles = [...document.querySelectorAll("article")];
const ready = new Set();

function reveal(article) {
  article.hidden = false;
  if (ready.has(article)) return;
  ready.add(article);
  article.querySelectorAll(".table").forEach(setUpTable);
  article.querySelectorAll(".deck").forEach(setUpDeck);
}

function follow() {
  const address = location.hash.slice(1), [, deck, unit] = address.match(/^(.+\/.+\/.+)\/(unit_\d+)$/) ?? [];
  const target = document.getElementById(deck ?? address) ?? articles[0];
  const current = target.closest("article");
  for (const article of articles) article.hidden = true;
  reveal(current);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${current.id}` ? "page" : null;
  }
  const search = unit && target.querySelector("input");
  if (search) Object.assign(search, { value: unit }).dispatchEvent(new Event("input"));
  document.title = `${current.querySelector("h1").textContent} · repae report`;
  target.scrollIntoView();
}

addEventListener("hashchange", follow);
addEventListener("beforeprint", () => articles.forEach(reveal));
addEventListener("afterprint", follow);
follow();
