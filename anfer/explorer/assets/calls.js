// The call graph: a box for each function, in columns, with callers to the left of their callees.

const BOX = { width: 176, height: 44, across: 250, down: 62, margin: 28, characters: 22 };

function callGraph() {
  const boxes = new Map(functions.map((fn) => [fn, { fn, name: fn.name, arrows: new Map(), callers: [] }]));
  for (const call of contexts.flatMap((context) => context.calls)) {
    const from = boxes.get(call.caller.fn);
    for (const callee of [...call.callees.map((context) => context.fn), ...call.others]) {
      if (!boxes.has(callee)) {
        boxes.set(callee, { name: callee, arrows: new Map(), callers: [] });
      }
      const to = boxes.get(callee);
      if (!from.arrows.has(to)) to.callers.push(from);
      from.arrows.set(to, from.arrows.get(to) || call.isUnion);
    }
  }
  return [...boxes.values()];
}

// Reverse postorder, in which only the arrows of a recursion point backwards.
function callersFirst(boxes) {
  const [order, seen] = [[], new Set()];
  const stack = [[null, boxes.values()]];
  while (stack.length) {
    const [box, callees] = stack.at(-1);
    const { value: next, done } = callees.next();
    if (done) {
      stack.pop();
      if (box) order.push(box);
    } else if (!seen.has(next)) {
      seen.add(next);
      stack.push([next, [...next.arrows.keys()].reverse().values()]);
    }
  }
  return order.reverse();
}

function layOut(boxes) {
  const ordered = callersFirst(boxes);
  for (const box of ordered) box.column = box.callers.reduce((most, each) => Math.max(most, (each.column ?? -1) + 1), 0);
  const columns = [...grouped(ordered, (box) => box.column)].sort(([a], [b]) => a - b);
  for (const [column, members] of columns) {
    for (const box of members) {
      const placed = box.callers.filter((caller) => caller.column < column);
      box.wish = placed.reduce((sum, caller) => sum + caller.row, 0) / (placed.length || 1);
    }
    let free = 0;
    for (const box of members.sort((a, b) => a.wish - b.wish)) {
      box.row = Math.max(free, Math.round(box.wish));
      free = box.row + 1;
      Object.assign(box, { x: BOX.margin + column * BOX.across, y: BOX.margin + box.row * BOX.down });
    }
  }
}

function arrowPath(from, to) {
  const [x, y] = [from.x + BOX.width, from.y + BOX.height / 2];
  const [endY, gap] = [to.y + BOX.height / 2, (BOX.across - BOX.width) / 2];
  if (to.column <= from.column) {
    return `M${x - 30},${from.y} C${x - 30},${from.y - 24} ${to.x + 30},${to.y - 24} ${to.x + 30},${to.y}`;
  }
  if (to.column === from.column + 1) return `M${x},${y} C${x + gap},${y} ${x + gap},${endY} ${to.x},${endY}`;
  // A long arrow runs in the lane between two rows, and so passes behind no box.
  const [lane, last] = [endY + (to.row > from.row ? -1 : 1) * (BOX.down / 2), to.x - gap];
  return `M${x},${y} C${x + gap},${y} ${x + gap},${lane} ${x + 2 * gap},${lane} H${last - gap} C${last},${lane} ${last},${endY} ${to.x},${endY}`;
}

function listCalls(fn) {
  const sites = (calls) => [...grouped(calls, (call) => placeName(call.place) + placeKey(call.place)).values()];
  const siteRows = (calls) => {
    const callees = [...new Set(calls.flatMap((call) => call.callees))];
    const others = [...new Set(calls.flatMap((call) => call.others))];
    const [{ place, caller }] = calls;
    const union = calls.some((call) => call.isUnion) && html("span", { class: "vague" }, ": a union");
    return html("div", { class: "site" }, item(() => go(place, caller), code(clip(textAt(place), 80)), small(placeName(place), union)), calleeRows({ callees, others }));
  };
  fill(
    byId("call-sites"),
    section(`Contexts of ${fn.name}`, fn.contexts, (context) => item(() => enter(context), code(signature(context, 60), "type"))),
    section("Calls", sites(fn.contexts.flatMap((context) => context.calls)), siteRows),
    section("Called from", sites(fn.contexts.flatMap((context) => context.callers)), ([call]) => callerRow(call)),
  );
}

function setUpCalls() {
  const boxes = callGraph();
  layOut(boxes);
  const failing = new Set(problems.filter((each) => each.severity === "error").map((each) => each.contexts.at(-1)?.fn));
  const arrows = boxes.flatMap((from) =>
    [...from.arrows].map(([to, isUnion]) => {
      const path = svg("path", { d: arrowPath(from, to), class: isUnion ? "union" : "", "marker-end": "url(#head)" });
      return { from, to, path };
    }),
  );
  const pick = (box) => {
    for (const each of boxes) current(each.element, each === box);
    for (const { from, to, path } of arrows) path.classList.toggle("near", from === box || to === box);
    listCalls(box.fn);
  };
  for (const box of boxes) {
    const { fn } = box;
    const detail = !fn ? "no source" : fn.contexts.length > 1 ? counted(fn.contexts.length, "context") : `→ ${types[fn.chosen.result]}`;
    const actions = fn && {
      role: "button",
      tabindex: 0,
      onclick: () => pick(box),
      onfocus: () => pick(box),
      ondblclick: () => enter(fn.chosen),
      onkeydown: (event) => event.key === "Enter" && enter(fn.chosen),
    };
    box.element = svg(
      "g",
      { transform: `translate(${box.x} ${box.y})`, class: !fn ? "outside" : failing.has(fn) ? "failing" : "", ...actions },
      svg("title", {}, box.name),
      svg("rect", { width: BOX.width, height: BOX.height, rx: 6 }),
      svg("text", { x: 9, y: 18 }, clip(box.name, BOX.characters)),
      svg("text", { x: 9, y: 35, class: "faint" }, clip(detail, BOX.characters + 2)),
    );
  }
  const extent = (axis) => boxes.reduce((most, box) => Math.max(most, box[axis]), 0) + BOX.margin;
  const head = { id: "head", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse", orient: "auto" };
  fill(
    byId("graph"),
    svg(
      "svg",
      { width: extent("x") + BOX.width, height: extent("y") + BOX.height },
      svg("marker", head, svg("path", { d: "M0,0 L8,4 L0,8 Z" })),
      arrows.map((arrow) => arrow.path),
      boxes.map((box) => box.element),
    ),
  );
  if (boxes.length) pick(boxes[0]);
}
