// Tabs and keys. A view is set up when it is first shown.

const pendingViews = new Map([["source", setUpSource], ["calls", setUpCalls], ["passes", setUpPasses]]);
if (data.layers.length) pendingViews.set("layers", setUpLayers);
byId("layers-tab").hidden = !data.layers.length;
const VIEWS = [...pendingViews.keys()];
let shownView = null;

function showView(name) {
  shownView = name;
  unhover();
  for (const view of VIEWS) {
    byId(`${view}-view`).hidden = view !== name;
    byId(`${view}-tab`).setAttribute("aria-selected", view === name);
  }
  const setUp = pendingViews.get(name);
  pendingViews.delete(name);
  setUp?.();
}

let shownProblem = 0;
const EVERYWHERE = {
  ...Object.fromEntries(VIEWS.map((view, index) => [index + 1, () => focusView(view)])),
  "?": () => byId("keys").showModal(),
  "/": () => (showView("source"), byId("filter").focus()),
  e: () => problems.length && showProblem(problems[++shownProblem % problems.length]),
};
const KEYS = {
  source: {
    ArrowRight: () => move(1, false),
    ArrowLeft: () => move(-1, false),
    ArrowDown: () => move(1, true),
    ArrowUp: () => move(-1, true),
    Enter: enterSelectedCall,
    Backspace: goBack,
    "]": () => turnContext(1),
    "[": () => turnContext(-1),
    w: goToCause,
  },
  passes: { ArrowDown: () => showStage(shownStage + 1), ArrowUp: () => showStage(shownStage - 1) },
};

function focusView(view) {
  showView(view);
  byId(`${view}-view`).querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
}

function onKey(event) {
  const { target, key } = event;
  const isControls = target.closest('select, input[type="search"], dialog') || (key === "Enter" && target.closest("button, summary"));
  const action = (here.source || shownView !== "source" ? KEYS[shownView]?.[key] : null) ?? EVERYWHERE[key];
  if (!action || isControls || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  unhover();
  action();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function showVerdict() {
  const counts = [...grouped(problems, (problem) => problem.severity)].map(([kind, all]) => [kind, counted(all.length, kind)]);
  const parts = counts.map(([kind, text]) => html("span", { class: kind }, `${text} `));
  fill(byId("verdict"), parts.length ? parts : html("span", { class: "faint" }, "No errors"));
}

for (const view of VIEWS) byId(`${view}-tab`).addEventListener("click", () => showView(view));
byId("theme").addEventListener("click", switchTheme);
byId("help").addEventListener("click", EVERYWHERE["?"]);
document.addEventListener("keydown", onKey);
showVerdict();
showView(data.layers.length && !functions.length ? "layers" : "source"); // a model of ready-made layers has no source
