// The data that findings.py wrote, with each number that stands for a record replaced by that record.

const data = JSON.parse(byId("data").textContent);
const { sources, functions, contexts, problems, losses, types } = data;

const placeOf = ([source, line, column, endLine, endColumn]) => ({
  source: sources[source], line, column, endLine, endColumn,
});
const placeKey = (place) => `${place.endLine}:${place.endColumn}`;
const placeName = (place) => `${place.source.name.split(/[\\/]/).pop()}:${place.line}`;
const covers = (place, line, column) =>
  (line > place.line || (line === place.line && column >= place.column)) &&
  (line < place.endLine || (line === place.endLine && column < place.endColumn));

function textAt({ source, line, column, endLine, endColumn }) {
  const first = source.lines[line - 1] ?? "";
  return line === endLine ? first.slice(column, endColumn) : first.slice(column) + " …";
}

for (const source of sources) {
  source.lines = source.text.split("\n");
  source.byLine = source.lines.map(() => ({ spots: [], functions: [], problems: [], losses: [] }));
  source.spots = [];
}

// Lists a record under each line of its place.
function index(kind, record, { source, line, endLine }) {
  for (let at = line; at <= endLine; at++) source.byLine[at - 1]?.[kind].push(record);
}

for (const fn of functions) {
  Object.assign(fn, { place: placeOf(fn.place), contexts: [] });
  const { source } = fn.place;
  fn.spots = fn.spots.map(([line, column, endLine, endColumn], number) => ({
    source, line, column, endLine, endColumn, fn, number,
  }));
  for (const number of fn.assigned) fn.spots[number].assigned = true;
  for (const number of fn.general) fn.spots[number].general = true;
  for (const spot of fn.spots) source.spots.push(spot);
  index("functions", fn, fn.place);
}

for (const source of sources) {
  source.spots.sort((a, b) => a.line - b.line || a.column - b.column || b.endLine - a.endLine || b.endColumn - a.endColumn);
  for (const spot of source.spots) index("spots", spot, spot);
}

for (const context of contexts) Object.assign(context, { fn: functions[context.function], callers: [] });
for (const context of contexts) {
  context.fn.contexts.push(context);
  context.fn.chosen ??= context;
  context.skipped = new Set(context.skipped);
  for (const call of context.calls) {
    Object.assign(call, { caller: context, place: placeOf(call.place), callees: call.callees.map((n) => contexts[n]) });
    // What unknown code may call later is not a callee of this place.
    const direct = call.callees.filter((callee) => callee.foreign === context.foreign);
    call.isUnion = new Set(direct.map((callee) => callee.fn)).size + call.others.length > 1;
    for (const callee of call.callees) callee.callers.push(call);
  }
  context.callAt = new Map(context.calls.map((call) => [placeKey(call.place), call]));
}

for (const problem of problems) {
  problem.place &&= placeOf(problem.place);
  problem.contexts = problem.contexts.map((number) => contexts[number]);
  for (const link of problem.chain) link.place = placeOf(link.place);
  if (problem.place) index("problems", problem, problem.place);
}

const trails = data.trails.map(([loss, place, context]) => ({
  loss: losses[loss], place: placeOf(place), context: contexts[context],
}));
data.trails.forEach(([, , , previous], number) => {
  const trail = Object.assign(trails[number], { previous: trails[previous] });
  if (!trail.previous) trail.loss.context ??= trail.context;
});
for (const loss of losses) {
  loss.place = placeOf(loss.place);
  index("losses", loss, loss.place);
}

const vagueTypes = new Set(data.vague);
const styleOf = (type) => (types[type] === "Never" ? "error" : vagueTypes.has(type) ? "vague" : "type");
const typeOf = (spot, context = spot.fn.chosen) => types[context.types[spot.number]];
const trailsOf = (spot) => (spot.fn.chosen.why[spot.number] ?? []).map((number) => trails[number]);
const typeStyle = (spot, context = spot.fn.chosen) => styleOf(context.types[spot.number]);

// A call is known by where it ends, since one in a chain of methods begins later than its expression.
function callOf(spot) {
  const call = spot.fn.chosen.callAt.get(placeKey(spot));
  return call && spot.line <= call.place.line && (spot.line < call.place.line || spot.column === call.place.column)
    ? call
    : undefined;
}

function signature(context, length = 200) {
  const parameters = context.parameters.map(([name, type]) => `${name}: ${clip(types[type], length)}`);
  return `(${parameters.join(", ")}) → ${clip(types[context.result], length)}`;
}

// Only the parameters that tell a context from the others of its function.
function contextLabel(context) {
  const { fn } = context;
  fn.varying ??= context.parameters.map((_, i) => new Set(fn.contexts.map((each) => each.parameters[i]?.[1])).size > 1);
  const telling = context.parameters.filter((_, i) => fn.varying[i]);
  const text = telling.map(([name, type]) => `${name}: ${clip(types[type], 80)}`).join(", ");
  return context.foreign ? "called by unknown code" : text || signature(context, 40);
}
