// Uses a report's page as a reviewer would, and logs what it saw as JSON.
(async () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const names = () => texts(".change td:nth-child(2)");
  const press = (selector, start) => all(selector).find((e) => e.textContent.startsWith(start)).click();
  const search = (text) => {
    const box = document.getElementById("search");
    box.value = text;
    box.dispatchEvent(new Event("input"));
    return names();
  };
  const nextDiff = (act) => new Promise((resolve) => {
    const look = () => resolve({ went: texts("td.went"), renamed: all("td.renamed").length, folds: texts(".fold") });
    new MutationObserver(look).observe(act(), { childList: true });
  });

  const seen = { verdict: texts("#verdict")[0], first: names() };
  press("#classes button", "all");
  press("#columns button", "Δ");
  seen.byGrowth = names();
  all("#chart button").find((bar) => bar.title === "size +2 to +4").click();
  seen.inBar = names();
  press("#narrowed button", "size");
  seen.markup = search("<img");
  seen.markupDiff = await nextDiff(() => (all(".change")[0].click(), all(".detail")[0]));
  seen.images = all("img").length;
  seen.found = search("shrinks gfx900");
  seen.hiding = await nextDiff(() => (all(".change")[0].click(), all(".detail")[0]));
  seen.showing = await nextDiff(() => (document.getElementById("hide-renames").click(), all(".detail")[0]));
  console.log(`SEEN ${JSON.stringify(seen)} END`);
})();
