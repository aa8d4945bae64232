"""The page in a real browser. `make test-browser` runs these."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import anfer
from anfer.cli import commands
from tests.explorer import subjects
from tests.explorer.pages import MARKUP, MARKUP_FILE, MARKUP_PROGRAM, explored, foreign_graph, long_program
from tests.judge import PROGRAMS

X, W = anfer.spec("f32[B, 3]"), anfer.spec("f64[3, 4]")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH; `make test-browser` installs it"
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom Chromium's sandbox does not start
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET, chromium_sandbox=not is_root)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page offline. It must raise nothing, log nothing, and ask for nothing but its own file."""
    path, noise = tmp_path / "page.html", []
    tab = browser.new_page(offline=True, viewport={"width": 1280, "height": 720})
    for event in ("pageerror", "console", "dialog"):
        tab.on(event, lambda what: noise.append(what))
    tab.on("request", lambda request: request.url == path.as_uri() or noise.append(request))

    def opened(html):
        path.write_text(html, encoding="utf-8")
        tab.goto(path.as_uri())
        return tab

    yield opened
    tab.close()
    assert noise == []


@pytest.fixture
def tab(show):
    return show(anfer.explore(subjects.everything, X, W, 1).html)


def line(tab, text):
    return tab.locator("#code .line", has_text=text)


def piece(tab, text, word):
    return line(tab, text).locator("[data-column]").get_by_text(word, exact=True).first


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def selection(tab):
    return "".join(tab.locator(".selected").all_text_contents())


def point_at(tab, target):
    """Scrolling hides the tip, so it is over before the pointer moves."""
    target.scroll_into_view_if_needed()
    tab.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    target.hover()


def test_hover_shows_the_type_in_the_chosen_context(tab):
    point_at(tab, piece(tab, "scaled = x * factor", "*"))
    expect(tab.get_by_role("tooltip")).to_have_text("f32[B, 3]")
    tab.get_by_label("Context of scale").select_option(index=1)
    point_at(tab, piece(tab, "scaled = x * factor", "factor"))
    expect(tab.get_by_role("tooltip")).to_have_text("3")
    expect(line(tab, "scaled = x * factor").locator(".hint")).to_have_text("f64[3, 4]")


def test_following_a_call_chooses_its_context(tab):
    piece(tab, "second = scale(b, 3)", "scale").dblclick()
    expect(tab.locator("#inspector")).to_contain_text("factor: 3")
    expect(tab.get_by_label("Context of scale")).to_have_value("2/2 x: f64[3, 4], factor: 3")
    tab.get_by_role("button", name="Back").click()
    assert selection(tab) == "scale(b, 3)"


def test_the_keyboard_is_enough(tab):
    press(tab, "ArrowDown", *["ArrowRight"] * 3)
    assert selection(tab) == "two_contexts(x, w)"
    press(tab, "Enter", "ArrowDown", "ArrowRight", "Enter", "ArrowDown")
    expect(tab.locator("#type")).to_have_text("f32[B, 3]")
    press(tab, "]")
    expect(tab.locator("#type")).to_have_text("f64[3, 4]")
    press(tab, "Backspace", "Backspace")
    assert selection(tab) == "two_contexts(x, w)"
    press(tab, "/", "r", "e", "l", "u", "Tab", "Enter")
    assert selection(tab) == "def relu(x):"
    press(tab, "2")
    expect(tab.locator("#graph")).to_be_visible()


def test_an_unknown_size_leads_to_its_cause(tab):
    piece(tab, "doubled = chosen * 2", "doubled").click()
    expect(tab.locator("#type")).to_have_text("f32[_]")
    expect(tab.locator("#inspector")).to_contain_text("a mask selects")
    press(tab, "w")
    assert selection(tab) == "x[x > 0]"


def test_code_that_is_not_reached_is_dimmed(tab):
    expect(tab.locator(".skipped")).to_have_text(["x = x.reshape(1, -1)"])


def test_an_error_stands_under_its_line(show):
    tab = show(anfer.explore(subjects.mismatch, X, W).html)
    assert selection(tab) == "x @ w"
    expect(line(tab, "return x @ w").locator("+ .problem")).to_contain_text("4 is not 3")
    expect(tab.get_by_label("Context of project")).to_have_value("2/2 x: f64[B, 4]")
    tab.get_by_role("button", name="in project, called at").click()
    assert selection(tab) == "project(good, w)"
    press(tab, "3")
    expect(tab.locator("#ir")).to_contain_text("not optimized")


@pytest.mark.parametrize("source", ["async def f(x): pass", "def f(): pass", "f = abs"])
def test_every_view_works_without_a_context(show, tmp_path, source):
    tab = show(explored(tmp_path, source, "int").html)
    press(tab, "ArrowDown", "]", "Enter", "w", "e", "2", "3", "ArrowDown", "1")
    expect(tab.locator("#code")).to_contain_text("none of the user's source" if "abs" in source else source)


@pytest.mark.parametrize("with_source", [True, False])
def test_a_graph_from_another_front_end(show, with_source):
    tab = show(anfer.explore(foreign_graph(with_source), X).html)
    press(tab, "ArrowRight")
    expect(tab.locator("#inspector")).to_contain_text("f32[3, B]")
    press(tab, "2", "3")
    expect(tab.locator("#ir")).to_contain_text("transpose")


def test_the_call_graph_shows_a_union(tab):
    tab.get_by_role("tab", name="Calls").click()
    expect(tab.locator("#graph path.union")).to_have_count(3)
    tab.locator("#graph").get_by_role("button", name="union_of_callees").click()
    expect(tab.locator(".site", has_text="a union")).to_contain_text("tanh")
    tab.locator("#call-sites").get_by_role("button", name="square").click()
    assert selection(tab) == "def square(x):"


def test_a_pass_shows_its_changes_and_their_rules(show):
    tab = show(anfer.explore(subjects.wasteful, X).html)
    press(tab, "3")
    expect(tab.locator("#ir")).to_contain_text("def scale(")
    stages, labelled = tab.locator("#stages .item"), []
    for _ in range(stages.count() - 1):
        press(tab, "ArrowDown")
        labelled += tab.locator("#ir .removed", has=tab.locator(".hint")).all_text_contents()
    assert any("tuple_getitem" in text for text in labelled)
    emitted = anfer.optimize(subjects.wasteful, X).source
    assert tab.locator("#ir .line").all_text_contents() == emitted.splitlines()


def test_the_users_text_stays_text(show, tmp_path):
    tab = show(explored(tmp_path, MARKUP_PROGRAM, "f32[B, 3]", "Any", name="größe", file=MARKUP_FILE).html)
    assert MARKUP in line(tab, "def größe").text_content()
    assert MARKUP_FILE in tab.locator("#files").text_content()
    point_at(tab, piece(tab, "😀", ".T"))
    expect(tab.get_by_role("tooltip")).to_have_text("f32[3, B]")
    press(tab, *["ArrowRight"] * 12, "2", "3", "ArrowDown")
    assert (tab.locator("img").count(), tab.title()) == (0, "größe · anfer")


def test_a_long_program_is_drawn_only_where_it_is_seen(show, tmp_path):
    source = long_program(500)
    assert source.count("\n") > 5000
    tab = show(explored(tmp_path, source, "f32[B, 3]", "f32[3, 3]").html)
    tab.locator("#filter").fill("block_250")
    tab.locator("#outline").get_by_role("button").click()
    point_at(tab, piece(tab, "x * 250.5", "@"))
    expect(tab.get_by_role("tooltip")).to_have_text("f32[B, 3]")
    assert tab.locator("#code .line").count() < 800
    assert "def block_100(" in tab.locator("#code").text_content()  # for the browser's own search
    press(tab, "2", "3", "ArrowDown")
    assert 0 < tab.locator("#ir .line").count() < 800


def test_light_and_dark(tab):
    tab.emulate_media(color_scheme="dark")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(22, 25, 31)")
    tab.get_by_role("button", name="Light / dark").click()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_the_page_works_in_a_notebooks_frame(show):
    tab = show(anfer.explore(subjects.masked, X)._repr_html_())
    expect(tab.frame_locator("iframe").locator("#outline")).to_contain_text("a mask selects")


def test_only_a_model_has_a_table_of_layers(show, tmp_path):
    expect(show(anfer.explore(subjects.everything, X, W, 1).html).locator("#layers-tab")).to_be_hidden()
    target, saved = f"{PROGRAMS / 'models/tagger.py'}:Net()", tmp_path / "model.html"
    commands(["explore", target, "torch.i64[B, T]", "-o", str(saved)], standalone_mode=False)
    tab = show(saved.read_text(encoding="utf-8"))
    press(tab, "4")
    expect(tab.locator("#layers tr", has_text="Net.embedding")).to_contain_text("torch.f32[B, T, 100]500,000")
