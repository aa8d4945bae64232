// The table of a model's layers.

function setUpLayers() {
  const row = (tag, cells) => html("tr", {}, cells.map((cell) => html(tag, {}, cell)));
  const rows = data.layers.map(([path, title, result, count]) => row("td", [code(path), code(title), code(result, "type"), count]));
  fill(byId("layers"), html("table", {}, row("th", ["Layer", "Class", "Result", "Parameters"]), rows));
}
