"use strict";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const ROW_HEIGHT = 18;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

const number = value => (value ? value.toLocaleString("en") : "");

// A list that makes elements only for the rows in view.
class List {
  constructor(element, heads, onChoice) {
    Object.assign(this, { element, onChoice, items: [], chosen: -1, isRelated: () => false });
    const head = add(element, "div", "", "row heads");
    heads.forEach(text => add(head, "span", text, "number"));
    this.body = add(element, "div");
    element.addEventListener("scroll", () => this.draw());
    element.addEventListener("keydown", event => {
      const page = Math.floor(element.clientHeight / ROW_HEIGHT) - 2;
      const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
      if (event.key in steps && this.items.length) {
        event.preventDefault();
        onChoice(Math.max(0, Math.min(this.items.length - 1, this.chosen + steps[event.key])));
      }
    });
  }

  // Each item has a label, a text, its cycles and its conflict cycles.
  show(items) {
    this.items = items;
    this.hottest = items.reduce((most, item) => Math.max(most, item.cycles), 1);
    this.body.style.height = `${items.length * ROW_HEIGHT}px`;
  }

  choose(index) {
    const { element } = this;
    this.chosen = index;
    const top = index * ROW_HEIGHT;
    if (index >= 0 && (top < element.scrollTop || top + 3 * ROW_HEIGHT > element.scrollTop + element.clientHeight)) {
      element.scrollTop = top - element.clientHeight / 2;
    }
    element.setAttribute("aria-activedescendant", `${element.id}-${index}`);
    this.draw();
  }

  draw() {
    const first = Math.floor(this.element.scrollTop / ROW_HEIGHT);
    this.body.replaceChildren();
    this.items.slice(first, first + Math.ceil(this.element.clientHeight / ROW_HEIGHT)).forEach((item, offset) => {
      const index = first + offset;
      const row = add(this.body, "div", "", this.isRelated(index) ? "row related" : "row");
      Object.assign(row, { id: `${this.element.id}-${index}`, role: "option", ariaSelected: index === this.chosen });
      row.style.top = `${(index + 1) * ROW_HEIGHT}px`;
      row.onmousedown = () => this.onChoice(index);
      add(row, "span", number(item.cycles), "number").style.background = `rgb(255 140 0 / ${0.75 * item.cycles / this.hottest})`;
      add(row, "span", number(item.conflicts), "number conflicts");
      add(row, "span", item.label, "number quiet");
      add(row, "span", item.text);
    });
  }
}

const rows = new List(byId("rows"), ["cycles", "conflicts", data.rows[0]?.pc == null ? "" : "pc"], chooseRow);
const source = new List(byId("source"), ["cycles", "conflicts", "line"], chooseLine);
const file = byId("file");

function showFile(name) {
  file.value = name;
  const lines = data.sources[name].map((text, index) => ({ label: index + 1, text, cycles: 0, conflicts: 0 }));
  for (const row of data.rows.filter(row => row.file === name && lines[row.line - 1])) {
    lines[row.line - 1].cycles += row.cycles;
    lines[row.line - 1].conflicts += row.conflicts;
  }
  source.show(lines);
}

function chooseRow(index) {
  const row = data.rows[index];
  const hasSource = Object.hasOwn(data.sources, row.file);
  if (hasSource && row.file !== file.value) showFile(row.file);
  rows.isRelated = other => row.line != null && data.rows[other].line === row.line && data.rows[other].file === row.file;
  rows.choose(index);
  source.choose(hasSource ? row.line - 1 : -1);
  drawBanks(row);
  drawTimeline();
}

// A line stands for its LDS access with the most conflicts, or else its instruction with the most cycles.
function chooseLine(index) {
  const own = ranked("conflicts").filter(at => data.rows[at].file === file.value && data.rows[at].line === index + 1);
  if (own.length) chooseRow(own.find(at => data.rows[at].phases.length) ?? own[0]); else source.choose(index);
}

const rankings = {};
function ranked(key) {
  const order = (a, b) => data.rows[b][key] - data.rows[a][key] || data.rows[b].cycles - data.rows[a].cycles;
  return (rankings[key] ??= [...data.rows.keys()].sort(order));
}

function drawBanks(row) {
  const banks = byId("banks");
  banks.replaceChildren();
  byId("access").textContent = row.phases.length ? [row.text, row.variable].filter(Boolean).join(" in ") : "";
  if (!row.phases.length) add(banks, "p", "Choose an LDS access to see which bank serves each lane, and in which cycle.", "quiet");
  row.phases.forEach((phase, index) => {
    const cycles = Math.max(1, ...phase.map(bank => bank.length));
    const table = add(banks, "table");
    add(table, "caption", `Phase ${index + 1}: ${cycles === 1 ? "no conflict" : `${cycles} cycles, a row each`}. A column is a bank, and a number a lane.`);
    const head = add(table, "tr");
    phase.forEach((_, bank) => add(head, "th", bank));
    for (let cycle = 0; cycle < cycles; cycle++) {
      const line = add(table, "tr");
      for (const [address, lanes] of phase.map(bank => bank[cycle] ?? [])) {
        const cell = add(line, "td", lanes ? lanes[0] + (lanes.length > 1 ? "+" : "") : "", !lanes ? "" : cycle ? "late" : "served");
        if (lanes) cell.title = `byte ${address}, lanes ${lanes.join(", ")}`;
      }
    }
  });
}

const canvas = byId("timeline");
const slots = [...new Set(data.spans.map(span => span[0]))].sort((a, b) => a - b);
const end = data.spans.reduce((last, span) => Math.max(last, span[2]), 1);
const view = { start: 0, length: end };
const TRACK = slots.length > 16 ? 8 : 16;
const colour = activity => ["#22a55e", "#9aa4b2", "#e5484d", "#3b82f6", "#f59e0b", "#a855f7", "#14b8a6", "#ec4899", "#84cc16", "#78716c"][activity % 10];

function drawTimeline() {
  canvas.width = canvas.clientWidth;
  canvas.height = slots.length * TRACK;
  const pen = canvas.getContext("2d");
  const scale = canvas.width / view.length;
  const tops = new Map(slots.map((slot, index) => [slot, index * TRACK]));
  for (const [slot, from, to, activity, row] of data.spans) {
    if (to < view.start || from > view.start + view.length) continue;
    const [x, width] = [(from - view.start) * scale, (to - from) * scale];
    pen.fillStyle = colour(activity);
    pen.fillRect(x, tops.get(slot), width, TRACK - 3);
    if (row === rows.chosen) {
      pen.fillStyle = getComputedStyle(canvas).color;
      pen.fillRect(x, tops.get(slot) + TRACK - 3, Math.max(width, 1), 2);
    }
  }
  byId("window").textContent = `cycles ${Math.round(view.start)} to ${Math.round(view.start + view.length)}; the chosen instruction is underlined`;
}

canvas.addEventListener("keydown", event => {
  const [zoom, move] = { "+": [0.5, 0], "=": [0.5, 0], "-": [2, 0], ArrowLeft: [1, -0.25], ArrowRight: [1, 0.25] }[event.key] ?? [];
  if (!zoom || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const length = Math.min(end, Math.max(16, view.length * zoom));
  view.start = Math.max(0, Math.min(end - length, view.start + (view.length - length) / 2 + move * length));
  view.length = length;
  drawTimeline();
});
canvas.addEventListener("click", event => {
  const cycle = view.start + event.offsetX / canvas.clientWidth * view.length;
  const span = data.spans.find(([slot, from, to]) => slot === slots[Math.floor(event.offsetY / TRACK)] && from <= cycle && cycle < to);
  if (span) chooseRow(span[4]);
});
document.addEventListener("keydown", event => {
  const key = { c: "conflicts", h: "cycles" }[event.key];
  if (!key || event.ctrlKey || event.metaKey || event.altKey) return;
  const order = ranked(key).filter(index => data.rows[index][key]);
  if (order.length) chooseRow(order[(order.indexOf(rows.chosen) + 1) % order.length]);
});
file.addEventListener("change", () => { showFile(file.value); source.choose(0); });
window.addEventListener("resize", () => { rows.draw(); source.draw(); drawTimeline(); });

document.title = byId("title").textContent = data.title;
for (const [label, value] of data.figures) {
  const figure = add(byId("figures"), "div");
  add(figure, "dt", label);
  add(figure, "dd", value);
}
for (const [heading, text] of data.notes) {
  add(byId("notes"), "h2", heading);
  add(byId("notes"), "pre", text);
}
new Set(data.spans.map(span => span[3]).sort()).forEach(activity => {
  add(byId("legend"), "li", data.activities[activity]).style.borderColor = colour(activity);
});
const files = Object.keys(data.sources);
files.forEach(name => (add(file, "option", name).value = name));
byId("source-pane").hidden = !files.length;
byId("timeline-pane").hidden = !data.spans.length;
if (data.rows[0]?.pc == null) byId("rows-title").textContent = "Accesses";
if (files.length) showFile(files[0]);
rows.show(data.rows.map(row => ({ ...row, label: row.pc == null ? "" : `0x${row.pc.toString(16)}` })));
if (data.rows.length) chooseRow(ranked("conflicts")[0]);
byId("rows").focus({ preventScroll: true });
