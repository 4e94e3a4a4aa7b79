// Uses the page as a reader would, and leaves what it saw on its body.
const go = address => { location.hash = address; follow(); };
const texts = (within, selector) => [...within.querySelectorAll(selector)].map(node => node.textContent.trim());
const type = (input, value) => Object.assign(input, { value }).dispatchEvent(new Event("input"));

addEventListener("load", () => {
  const seen = { tooWide: [] };
  for (const { id } of articles) {
    go(id);
    if (document.documentElement.scrollWidth > innerWidth) seen.tooWide.push(id);
  }
  seen.shown = articles.filter(article => !article.hidden).map(article => article.id);
  seen.brokenImages = [...document.images].filter(image => !image.naturalWidth).length;
  seen.requests = performance.getEntriesByType("resource").length;

  const pairs = document.getElementById("cohorts/people").querySelector(".table");
  pairs.querySelector("th.of-q_value").click();
  pairs.querySelector("th.of-q_value").click();
  seen.descending = texts(pairs, "td.of-q_value").map(Number);
  type(pairs.querySelector("input"), "A;B =1+1");
  seen.filtered = texts(pairs, "tr:not([hidden]) :is(td.of-a, td.of-b)");

  const genes = document.getElementById("matrices/genes/tuned");
  genes.querySelector(".more").click();
  seen.headlines = texts(genes, ".card h3 span");
  const link = document.getElementById("families/named").querySelector("td.of-unit a");
  go(link.hash);
  const deck = document.getElementById("families/named/tuned");
  seen.linked = [link.textContent, ...texts(deck, ".card h3").map(text => text.split(" ")[0])];
  seen.logo = texts(deck, ".logo title");
  document.body.dataset.seen = encodeURIComponent(JSON.stringify(seen));
});
