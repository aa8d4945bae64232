// Long texts. A chunk of lines stays plain text, which the browser can search, until it comes near the screen.

const CHUNK_LINES = 60;

class Listing {
  constructor(element) {
    this.element = element;
    const reveal = (entries) => entries.forEach((entry) => entry.isIntersecting && this.draw(entry.target));
    this.observer = new IntersectionObserver(reveal, { root: element, rootMargin: "600px" });
  }

  // `row(index)` makes the elements for one of `texts`.
  show(texts, row) {
    this.observer.disconnect();
    Object.assign(this, { texts, row, chunks: [] });
    for (let start = 0; start < texts.length; start += CHUNK_LINES) {
      const lines = texts.slice(start, start + CHUNK_LINES);
      const chunk = html("div", { class: "chunk waiting", style: `--lines: ${lines.length}` }, lines.join("\n") + "\n");
      this.chunks.push(Object.assign(chunk, { start }));
      this.observer.observe(chunk);
    }
    fill(this.element, this.chunks).scrollTo(0, 0);
    this.drawAround(0);
  }

  draw(chunk) {
    if (!chunk?.classList.contains("waiting")) return;
    chunk.classList.remove("waiting");
    const texts = this.texts.slice(chunk.start, chunk.start + CHUNK_LINES);
    fill(chunk, texts.map((_, offset) => this.row(chunk.start + offset)));
  }

  drawAround(index) {
    for (const step of [-1, 0, 1]) this.draw(this.chunks[Math.floor(index / CHUNK_LINES) + step]);
  }

  // Makes again the lines between two indices, where they have been made.
  redraw(first, last) {
    for (const chunk of this.chunks.slice(Math.floor(first / CHUNK_LINES), Math.floor(last / CHUNK_LINES) + 1)) {
      if (chunk.classList.contains("waiting")) continue;
      chunk.classList.add("waiting");
      this.draw(chunk);
    }
  }
}

const KEYWORDS = `False None True and as assert async await break class continue def del elif else except finally
  for from global if import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/);
const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/.source,
    /(?<string>(?:\b[rbfuRBFU]{1,2})?(?:"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\[^]|[^\\"\n])*"|'(?:\\[^]|[^\\'\n])*'))/.source,
    /(?<number>\b\d[\w.]*(?:(?<=e)[+-]\d+)?)/.source,
    /(?<defined>(?<=\b(?:def|class) )\w+)/.source,
    `(?<keyword>\\b(?:${KEYWORDS.join("|")})\\b)`,
  ].join("|"),
  "g",
);

// For each line of Python, its coloured stretches as `[start, end, class]`.
function colours(text) {
  const lines = text.split("\n");
  const marks = lines.map(() => []);
  let [line, lineStart] = [0, 0];
  for (const match of text.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    const end = match.index + match[0].length;
    for (;;) {
      const lineEnd = lineStart + lines[line].length;
      if (match.index <= lineEnd) marks[line].push([Math.max(match.index - lineStart, 0), end - lineStart, kind]);
      if (end <= lineEnd) break;
      [line, lineStart] = [line + 1, lineEnd + 1];
    }
  }
  return marks;
}

// The text, cut wherever a mark begins or ends. Each piece has the classes of the marks over it.
function pieces(text, marks) {
  const inside = (column) => Math.min(column, text.length);
  const starting = grouped(marks, ([start]) => start);
  const cuts = [...new Set([0, text.length, ...marks.flatMap(([start, end]) => [inside(start), inside(end)])])];
  let open = [];
  return cuts.sort((a, b) => a - b).slice(0, -1).map((start, index) => {
    open = [...open, ...(starting.get(start) ?? [])].filter(([, end]) => end > start);
    const style = open.map(([, , kind]) => kind).join(" ").trim();
    return html("span", { class: style, "data-column": start }, text.slice(start, cuts[index + 1]));
  });
}
