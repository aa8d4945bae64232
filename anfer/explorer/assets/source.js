// The source view. Each function shows the types of its chosen context.

const HINT_LENGTH = 60;
const listing = new Listing(byId("code"));
const here = { source: null, place: null, spot: null, fn: null };
const visited = [];

function stretch(place, line) {
  const indent = place.source.lines[line - 1].search(/\S|$/);
  return [line === place.line ? place.column : indent, line === place.endLine ? place.endColumn : Infinity];
}

function sourceRow(index) {
  const { source } = here;
  const [line, text, found] = [index + 1, source.lines[index], source.byLine[index]];
  const spots = found.spots.filter((spot) => typeOf(spot) !== undefined);
  const marks = [
    ...source.colours[index],
    ...spots.map((spot) => [...stretch(spot, line), ""]),
    ...spots.filter((spot) => spot.line === line && callOf(spot)?.callees.length).flatMap(calleeMark),
    ...found.losses.map((loss) => [...stretch(loss.place, line), "lost"]),
    ...found.problems.map((problem) => [...stretch(problem.place, line), "faulty"]),
  ];
  const style = functionAt(source, line)?.chosen.skipped.has(line) ? "line skipped" : "line";
  return [
    html(
      "div",
      { class: style, "data-label": line },
      pieces(text, marks),
      found.functions.map(contextChooser),
      hints(spots.filter((spot) => spot.assigned && spot.line === line)),
    ),
    found.problems.filter((problem) => problem.place.endLine === line).map(problemBox),
  ];
}

function calleeMark(spot) {
  const name = /^[\w.]+(?=\()/.exec(textAt(spot));
  return name ? [[spot.column + name[0].lastIndexOf(".") + 1, spot.column + name[0].length, "callee"]] : [];
}

// One for each type that a line assigns. They name their variables if there are several.
function hints(assigned) {
  const groups = grouped(assigned, (spot) => typeOf(spot));
  return [...groups].map(([type, spots]) => {
    const text = (groups.size > 1 ? `${spots.map(textAt).join(", ")}: ` : "") + clip(type, HINT_LENGTH);
    return html("span", { class: `hint ${typeStyle(spots[0])}`, onclick: () => select(spots[0]) }, text);
  });
}

function contextChooser(fn) {
  const [count, { result }] = [fn.contexts.length, fn.chosen];
  if (count === 1) return html("span", { class: `hint ${styleOf(result)}` }, `→ ${clip(types[result], HINT_LENGTH)}`);
  const options = fn.contexts.map((each, i) => html("option", {}, `${i + 1}/${count}  ${contextLabel(each)}`));
  const onchange = () => {
    const line = chooser.parentElement.dataset.label;
    choose(fn.contexts[chooser.selectedIndex]);
    select(here.place, here.fn);
    lineElement(line).querySelector("select").focus();
  };
  const chooser = html("select", { class: "context", "aria-label": `Context of ${fn.name}`, onchange }, options);
  chooser.selectedIndex = fn.contexts.indexOf(fn.chosen);
  return chooser;
}

function problemBox(problem) {
  const link = ({ callee, place }, i) =>
    item(() => go(place, problem.contexts.at(-2 - i)), `in ${callee}, called at ${placeName(place)}`);
  return html(
    "div",
    { class: `problem ${problem.severity}` },
    html("p", {}, `${problem.message} [${problem.code}]`),
    problem.notes.map(remark),
    problem.chain.slice(0, PAGEFUL).map(link),
  );
}

// The innermost one.
function functionAt(source, line) {
  if (!source.owners) {
    source.owners = [];
    const own = functions.filter((fn) => fn.place.source === source).sort((a, b) => a.place.line - b.place.line);
    for (const fn of own) {
      const first = fn.place.line + (source.owners[fn.place.line] ? 1 : 0);
      for (let at = first; at <= fn.last; at++) source.owners[at] = fn;
    }
  }
  return source.owners[line];
}

const lineElement = (line) => listing.element.querySelector(`.line[data-label="${line}"]`);

function paint(style, place) {
  for (const piece of listing.element.querySelectorAll(`.${style}`)) piece.classList.remove(style);
  if (place?.source !== here.source) return;
  for (const row of listing.element.querySelectorAll(".line")) {
    const line = Number(row.dataset.label);
    if (line < place.line || line > place.endLine) continue;
    const [start, end] = place.column === place.endColumn && line === place.endLine ? [0, Infinity] : stretch(place, line);
    for (const piece of row.querySelectorAll("[data-column]")) {
      if (piece.dataset.column >= start && piece.dataset.column < end) piece.classList.add(style);
    }
  }
}

function open(source) {
  if (source === here.source) return;
  here.source = source;
  source.colours ??= colours(source.text);
  byId("files").selectedIndex = sources.indexOf(source);
  listing.show(source.lines, sourceRow);
}

function choose(context) {
  const { fn } = context;
  if (fn.chosen === context) return;
  fn.chosen = context;
  if (fn.place.source === here.source) listing.redraw(fn.place.line - 1, fn.last - 1);
}

// `place` may be a spot, or any place, which then stands for the spot that it coincides with.
function select(place, fn) {
  const nearby = place.source.byLine[place.line - 1]?.spots ?? [];
  const same = (spot) => spot.column === place.column && placeKey(spot) === placeKey(place) && (!fn || spot.fn === fn);
  const spot = place.fn ? place : nearby.find(same);
  Object.assign(here, { place, spot, fn: spot?.fn ?? fn ?? functionAt(place.source, place.line) });
  paint("selected", place);
  inspect();
}

function reveal(place, fn, block) {
  open(place.source);
  listing.drawAround(place.line - 1);
  select(place, fn);
  const row = lineElement(place.line);
  const [box, frame] = [row?.getBoundingClientRect(), listing.element.getBoundingClientRect()];
  if (row && (box.top < frame.top || box.bottom > frame.bottom - 60)) row.scrollIntoView({ block, inline: "start" });
  listing.element.focus({ preventScroll: true });
}

// A jump, which `goBack` undoes.
function go(place, ...route) {
  if (here.place) visited.push({ place: here.place, context: here.fn?.chosen });
  arrive(place, route.filter(Boolean));
}

function goBack() {
  const last = visited.pop();
  if (last) arrive(last.place, last.context ? [last.context] : []);
}

function arrive(place, route) {
  showView("source");
  byId("back").disabled = !visited.length;
  route.forEach(choose);
  reveal(place, route.at(-1)?.fn, "center");
}

const enter = (context) => go(context.fn.place, context);
const showProblem = (problem) => problem.place && go(problem.place, ...problem.contexts);

function spotUnder({ target }) {
  if (!target.dataset.column) return undefined;
  const [line, column] = [Number(target.parentElement.dataset.label), Number(target.dataset.column)];
  return here.source.byLine[line - 1].spots.findLast((spot) => covers(spot, line, column) && typeOf(spot) !== undefined);
}

// The name of a callee stands for the whole call.
function targetOf(event) {
  const spot = spotUnder(event);
  if (!spot || !event.target.classList.contains("callee")) return spot;
  const [line, column] = [Number(event.target.parentElement.dataset.label), Number(event.target.dataset.column)];
  return here.source.byLine[line - 1].spots.findLast((each) => covers(each, line, column) && callOf(each)) ?? spot;
}

function hover(event) {
  const [spot, tip] = [targetOf(event), byId("tip")];
  paint("hovered", spot);
  tip.hidden = !spot;
  if (!spot) return;
  const causes = trailsOf(spot).slice(0, 3).map(({ loss }) => remark(`${placeName(loss.place)}: ${loss.reason}`));
  fill(tip, code(clip(typeOf(spot), 400), typeStyle(spot)), causes);
  const box = event.target.getBoundingClientRect();
  tip.style.left = "0";
  const above = box.top - tip.offsetHeight - 4;
  tip.style.top = `${above > 0 ? above : box.bottom + 4}px`;
  tip.style.left = `${Math.max(0, Math.min(box.left, innerWidth - tip.offsetWidth - 8))}px`;
}

function unhover() {
  byId("tip").hidden = true;
  paint("hovered", null);
}

function enterSelectedCall() {
  const callee = here.spot && callOf(here.spot)?.callees[0];
  if (callee) enter(callee);
}

// Selects the next spot that has a type, in one direction; with `byLine`, the first of another line.
function move(direction, byLine) {
  const spots = here.source.spots.filter((spot) => typeOf(spot) !== undefined);
  const from = here.place?.source === here.source ? here.place : { line: 0, column: 0 };
  const position = spots.indexOf(here.spot);
  const beyond = (spot) => direction * (spot.line - from.line || (byLine ? 0 : spot.column - from.column)) > 0;
  let next = direction > 0 ? spots.find(beyond) : spots.findLast(beyond);
  if (byLine) next = next && spots.find((spot) => spot.line === next.line);
  else if (position >= 0) next = spots[position + direction];
  if (next) reveal(next, next.fn, "center");
}

function turnContext(direction) {
  if (!here.fn) return;
  const all = here.fn.contexts;
  choose(all.at((all.indexOf(here.fn.chosen) + direction) % all.length));
  select(here.place, here.fn);
}

function setUpSource() {
  const view = listing.element;
  view.addEventListener("mouseover", hover);
  view.addEventListener("mouseleave", unhover);
  view.addEventListener("scroll", unhover);
  view.addEventListener("click", (event) => targetOf(event) && select(targetOf(event)));
  view.addEventListener("dblclick", (event) => targetOf(event) && enterSelectedCall());
  byId("back").addEventListener("click", goBack);
  byId("hints").addEventListener("change", ({ target }) => view.classList.toggle("without-hints", !target.checked));
  fill(byId("files"), sources.map((source) => html("option", {}, source.name)));
  byId("files").addEventListener("change", ({ target }) => open(sources[target.selectedIndex]));
  byId("filter").addEventListener("input", outline);
  outline();
  if (problems[0]?.place) showProblem(problems[0]);
  else if (contexts.length) enter(contexts[0]);
  else fill(view, html("p", { class: "notice" }, "This call runs none of the user's source."));
}
