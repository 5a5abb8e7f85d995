"use strict";
const rows = [...document.querySelectorAll("#matrix tbody tr")];
const sections = [...document.querySelectorAll("section")];
const first = document.querySelector("section.shown");
const [filter, failing, count] = ["filter", "failing", "count"].map((id) => document.getElementById(id));

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const text = [...row.cells].map((cell) => cell.textContent).concat(row.dataset.words).join(" ").toLowerCase();
    const isWanted = !failing.checked || row.classList.contains("failing");
    row.hidden = !(isWanted && words.every((word) => text.includes(word)));
  }
  count.value = `${rows.filter((row) => !row.hidden).length} shown`;
}

function showChosen() {
  const chosen = sections.find((section) => `#${section.id}` === location.hash) ?? first;
  sections.forEach((section, number) => {
    section.classList.toggle("shown", section === chosen);
    rows[number].classList.toggle("chosen", section === chosen);
  });
  chosen.scrollIntoView();
  document.querySelector(".chosen").scrollIntoView({ block: "nearest" });
}

rows.forEach((row, number) => row.addEventListener("click", () => (location.hash = sections[number].id)));
filter.addEventListener("input", applyFilter);
failing.addEventListener("input", applyFilter);
addEventListener("hashchange", showChosen);
applyFilter();
showChosen();
