"use strict";
// The scripts are joined into one, in the order that page.py lists them.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const count = (number) => number.toLocaleString("en");
const COLORS = [
  "#3b78e0", "#ee8a1f", "#2fa55a", "#e0484b", "#9467d0", "#17b0bf",
  "#d966b4", "#a3a821", "#96613e", "#86b4f0", "#e3bd2c", "#1f7a6d",
];
const colorOf = (group) => COLORS[group] ?? "#a0a6b1";

function unpack(text, Kind) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Kind(bytes.buffer);
}

// Strings become text nodes, so a key is never read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const note = (text) => element("p", { className: "note" }, text);
const table = (rows) =>
  element("table", {}, ...rows.map((row) => element("tr", {}, ...row.map((cell) => element("td", {}, cell)))));
const legendItems = (names) =>
  names.map((name, group) => element("li", {}, element("i", { style: `background: ${colorOf(group)}` }), name.slice(0, 40)));

byId("summary").textContent =
  `${count(data.total)} keys in ${data.dim} dimensions, ${count(data.places.length)} on the map`;
