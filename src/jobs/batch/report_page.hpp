#pragma once

#include <string_view>

// The fixed parts of report.html. The script reads the JSON that report.cpp writes, and sets text alone.
namespace voxtide::batch {

constexpr std::string_view kReportStyle = R"(
select, button { font: inherit }
#map { border-spacing: 2px; table-layout: fixed; width: 100%; margin: .6rem 0; font-size: 11px }
#map th, #map td { padding: 0; text-align: center; vertical-align: middle; font-weight: normal }
#map tr > :first-child { width: 1.6rem }
#map td { background: #f4f4f4 }
#map button { display: block; position: relative; width: 100%; aspect-ratio: 1.25; padding: 0; border: 0; cursor: pointer; overflow: hidden }
#map button:hover, #map button:focus { outline: 2px solid #000 }
.flagged::after, .failed::after { content: ""; position: absolute; top: 0; right: 0; border: 5px solid; border-left-color: transparent; border-bottom-color: transparent; color: #f80 }
.failed::after { color: #e00 }
.key { display: inline-block; position: relative; width: 1rem; height: .8rem; margin-left: 1rem; background: #ddd }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: 1.4rem }
.bars span { position: absolute; top: 0; right: 0; font-size: 13px; color: #666 }
.bars { position: relative; display: flex; align-items: end; gap: 1px; height: 7rem; border-bottom: 1px solid #666 }
.bars i { flex: 1; background: #31688e }
.axis { display: flex; justify-content: space-between; font-size: 13px }
.list { max-height: 26rem; overflow: auto }
.list table { width: 100% }
.list td:first-child { width: 35% }
.list td:not(:first-child, :last-child) { white-space: nowrap }
dialog { width: min(90vw, 90vh); border: 1px solid #999 }
dialog img { display: block; width: 100%; max-height: 72vh; object-fit: contain; background: #000 }
#sites button[aria-pressed=true] { font-weight: bold }
#sites button { margin: 0 .3rem .5rem 0 }
)";

constexpr std::string_view kReportMap = R"(<h2>Wells</h2>
<select id=plate aria-label=Plate></select> <select id=measure aria-label=Measure></select>
<table id=map></table>
<p class=help><span id=low></span> <span class=scale></span> <span id=high></span>
<span class="key flagged"></span> flagged <span class="key failed"></span> failed. Click a well for its outlines.</p>
)";

constexpr std::string_view kReportScript =
    R"(<dialog id=viewer><form method=dialog><button style="float: right">Close</button></form>
<div id=sites></div><a id=whole target=_blank><img id=overlay alt="The overlay is not in the folder beside this page"></a>
<p id=caption></p></dialog>
<script>
const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const add = (parent, tag, text = "") => Object.assign(parent.appendChild(document.createElement(tag)), {textContent: text});
const short = value => value === null ? "none" : String(Number(value.toPrecision(4)));

function view(first, last, chosen = first) {
  $("sites").replaceChildren();
  for (let k = first; k < last && last - first > 1; ++k) {
    const button = add($("sites"), "button", "Site " + (data.fields[k].site || k - first + 1));
    button.setAttribute("aria-pressed", k === chosen);
    button.onclick = () => view(first, last, k);
  }
  const field = data.fields[chosen];
  $("whole").hidden = !field.overlay;
  if (field.overlay) $("whole").href = $("overlay").src = field.overlay;
  $("caption").textContent = field.caption;
  if (!$("viewer").open) $("viewer").showModal();
}
$("viewer").onclick = event => event.target === $("viewer") && $("viewer").close();
document.addEventListener("click", event => {
  const field = event.target.dataset.field;
  if (field === undefined) return;
  event.preventDefault();
  view(Number(field), Number(field) + 1);
});

const stops = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
function colour(share) {
  const place = share * (stops.length - 1), k = Math.min(Math.floor(place), stops.length - 2);
  return `rgb(${stops[k].map((value, part) => Math.round(value + (stops[k + 1][part] - value) * (place - k)))})`;
}

function draw() {
  const wells = data.plates[$("plate").selectedIndex].wells, measure = $("measure").selectedIndex;
  const values = wells.map(well => well.values[measure]).filter(value => value !== null);
  const low = Math.min(...values), high = Math.max(...values);
  const [rows, columns] = [[2, 3], [3, 4], [4, 6], [6, 8], [8, 12], [16, 24], [32, 48]].find(
    ([rows, columns]) => wells.every(well => well.row < rows && well.column < columns));
  const map = $("map");
  map.replaceChildren();
  map.style.maxWidth = 2 + 5 * columns + "rem";
  const head = map.insertRow();
  for (let column = 0; column <= columns; ++column) add(head, "th", column || "");
  for (let row = 0; row < rows; ++row) {
    const line = map.insertRow();
    add(line, "th", data.rows[row]);
    for (let column = 0; column < columns; ++column) line.insertCell();
  }
  for (const well of wells) {
    const value = well.values[measure], share = high > low ? (value - low) / (high - low) : 0.5;
    const button = add(map.rows[well.row + 1].cells[well.column + 1], "button", columns <= 12 && value !== null ? short(value) : "");
    button.title = `${well.name}: ${short(value)}`;
    button.className = well.state;
    button.style.background = value === null ? "#ccc" : colour(share);
    button.style.color = share < 0.6 ? "#fff" : "#000";
    button.onclick = () => view(well.first, well.last);
  }
  $("low").textContent = values.length ? short(low) : "";
  $("high").textContent = values.length ? short(high) : "";
}
if (data.plates.length) {
  for (const plate of data.plates) add($("plate"), "option", plate.name);
  for (const name of data.measures) add($("measure"), "option", name);
  document.querySelector(".scale").style.background = `linear-gradient(to right, ${stops.map(stop => `rgb(${stop})`)})`;
  $("plate").onchange = $("measure").onchange = draw;
  draw();
}
</script>
)";

}  // namespace voxtide::batch
