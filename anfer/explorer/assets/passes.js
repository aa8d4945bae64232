// The program after each pass. passes.py gives each stage as edits to the one before.

const AROUND_CHANGES = 3;
const stages = data.passes.stages ?? [];
const irListing = new Listing(byId("ir"));
let shownStage = 0;

// The lines of a stage, and those that it removed, as `{ sign, text, rule }`.
function rowsOf(number) {
  let rows = [];
  for (const { edits, whole } of stages.slice(0, number + 1)) {
    const before = rows.filter((row) => row.sign !== "−").values();
    rows = [];
    for (const [kept, removed, added] of edits) {
      const take = (sign, rule) => rows.push({ sign, rule, text: before.next().value.text });
      for (let count = 0; count < kept; count++) take("");
      for (const rule of removed) take("−", rule);
      for (const [text, rule] of added) rows.push({ sign: whole ? "" : "+", text, rule });
    }
    if (whole) rows = rows.filter((row) => row.sign !== "−");
  }
  return rows;
}

function folded(rows) {
  const isNear = (index) => rows.slice(Math.max(0, index - AROUND_CHANGES), index + AROUND_CHANGES + 1).some((row) => row.sign);
  const shown = [];
  let [hidden, header] = [0, null];
  const fold = () => hidden && shown.push({ fold: true, text: `⋯ ${counted(hidden, "unchanged line")}${header ? `, to ${header}` : ""}` });
  rows.forEach((row, index) => {
    if (isNear(index)) {
      fold();
      shown.push(row);
      [hidden, header] = [0, null];
    } else {
      hidden++;
      header = /^def (\w+)/.exec(row.text)?.[1] ?? header;
    }
  });
  header = null;
  fold();
  return shown;
}

function irRow({ sign, text, rule, fold }) {
  const style = fold ? "fold" : { "+": "added", "−": "removed", "": "" }[sign];
  return html(
    "div",
    { class: `line ${style}`, "data-label": sign ?? "" },
    pieces(text, fold ? [] : colours(text)[0]),
    rule && html("span", { class: "hint" }, rule),
  );
}

function showStage(number) {
  if (!stages[number]) return;
  shownStage = number;
  const [stage, all] = [stages[number], rowsOf(number)];
  const rows = byId("whole").checked || !all.some((row) => row.sign) ? all : folded(all);
  irListing.show(rows.map((row) => row.text), (index) => irRow(rows[index]));
  const rules = Object.entries(stage.rules).map(([name, count]) => [code(`${name} ×${count}`), " "]);
  fill(byId("rules"), rules.length ? rules : stage.about);
  [...byId("stages").querySelectorAll(".item")].forEach((button, i) => current(button, i === number));
}

function setUpPasses() {
  const row = (stage, number) => {
    const [removed, added] = [1, 2].map((part) => stage.edits.reduce((sum, edit) => sum + edit[part].length, 0));
    const change = stage.whole ? "" : removed + added ? `+${added} −${removed}` : "no change";
    const size = stage.size !== null && small(counted(stage.size, "application"));
    return item(() => showStage(number), html("span", { class: "count" }, change), stage.name, size);
  };
  fill(byId("stages"), html("h2", {}, "Stages"), stages.map(row), data.passes.refusal && stages.length && remark(data.passes.refusal));
  byId("whole").addEventListener("change", () => showStage(shownStage));
  if (stages.length) showStage(0);
  else fill(irListing.element, html("p", { class: "notice" }, data.passes.refusal));
}
