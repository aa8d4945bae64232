// The panels beside the source: the outline of the program, and all that is known about the selection.

const TRAIL_STEPS = 30;
const OUTLINED = 5; // problems, and losses, so that the functions stay in sight

function outline() {
  const wanted = byId("filter").value.toLowerCase();
  const matching = (things, text) => things.filter((thing) => text(thing).toLowerCase().includes(wanted));
  const problemRow = (problem) =>
    item(
      () => showProblem(problem),
      html("span", { class: problem.severity }, clip(problem.message, 120)),
      problem.place && small(placeName(problem.place)),
    );
  const functionRow = (fn) =>
    item(
      () => enter(fn.chosen),
      fn.contexts.length > 1 && html("span", { class: "count", title: "Contexts" }, `×${fn.contexts.length}`),
      code(fn.name),
    );
  fill(
    byId("outline"),
    section("Problems", matching(problems, (problem) => problem.message), problemRow, OUTLINED),
    section("Precision lost", matching(losses, (loss) => loss.reason), (loss) => lossRow(loss, loss.context), OUTLINED),
    section("Functions", matching(functions, (fn) => fn.name), functionRow),
  );
}

const lossRow = (loss, context) =>
  item(() => go(loss.place, context), html("span", { class: "vague" }, loss.reason), small(placeName(loss.place)));

// From the selection back to the loss.
function stepsOf(trail) {
  const steps = [];
  for (let step = trail; step; step = step.previous) steps.push(step);
  return steps;
}

function cause(trail) {
  const steps = stepsOf(trail);
  const row = ({ place, context }) =>
    item(() => go(place, context), code(clip(place.source.lines[place.line - 1]?.trim() ?? "", 80)), small(placeName(place)));
  const between = steps.slice(0, -1).reverse();
  const shown = between.length > TRAIL_STEPS ? [...between.slice(0, TRAIL_STEPS - 1), between.at(-1)] : between;
  return html(
    "div",
    {},
    lossRow(trail.loss, steps.at(-1).context),
    between.length > 1 && html("details", {}, html("summary", {}, `and came here in ${counted(between.length, "step")}`), shown.map(row)),
  );
}

function goToCause() {
  const trail = here.spot && trailsOf(here.spot)[0];
  if (trail) go(trail.loss.place, stepsOf(trail).at(-1).context);
}

const calleeRows = (call) => [
  call.callees.slice(0, PAGEFUL).map((callee) =>
    item(() => enter(callee), code(callee.fn.name + signature(callee, 60)), callee.foreign && small("unknown code may call it")),
  ),
  call.others.map((name) => html("p", { class: "item faint" }, code(name))),
];

const callerRow = (call) =>
  item(() => go(call.place, call.caller), code(call.caller.fn.name), small(placeName(call.place)));

function aboutSpot(spot) {
  const [type, call] = [typeOf(spot), callOf(spot)];
  byId("spoken").textContent = `${textAt(spot)}: ${type ?? "not reached"}`;
  return [
    html("h2", {}, "Expression"),
    html("p", {}, code(clip(textAt(spot), 200))),
    type === undefined ? remark("It has no value in this context.") : html("p", { id: "type" }, code(type, `headline ${typeStyle(spot)}`)),
    type === "Never" && remark("It gives no value: it fails, or depends on something that does."),
    spot.general && remark("This covers all that the variable holds in this context."),
    section("Why it is not known", trailsOf(spot), cause),
    call && [html("h2", {}, call.isUnion ? "Calls one of" : "Calls"), calleeRows(call)],
  ];
}

function aboutFunction(fn) {
  const row = (name, type) => html("p", {}, code(`${name} `), code(types[type], styleOf(type)));
  return [
    html("h2", {}, "Function"),
    html("p", {}, code(fn.name, "headline")),
    fn.chosen.parameters.map(([name, type]) => row(`${name}:`, type)),
    row("→", fn.chosen.result),
  ];
}

function inspect() {
  const { spot, fn, place } = here;
  const contextRow = (context) => {
    const pick = () => {
      choose(context);
      reveal(place, fn, "center");
    };
    const type = spot ? context.types[spot.number] : context.result;
    const text = code(clip(types[type] ?? "not reached", 80), styleOf(type));
    return current(item(pick, text, small(contextLabel(context))), context === fn.chosen);
  };
  fill(
    byId("inspector"),
    spot ? aboutSpot(spot) : fn && aboutFunction(fn),
    fn?.contexts.length > 1 && section(`In ${counted(fn.contexts.length, "context")} of ${fn.name}`, fn.contexts, contextRow),
    fn && section("Called from", fn.chosen.callers, callerRow),
    !spot && remark("Point at an expression to see its type. Click it for more, and double-click a call to follow it."),
  );
}
