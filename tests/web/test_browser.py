import base64
import io
import json
import os
import shutil
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from pdfminer.high_level import extract_text
from selenium import webdriver
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from werkzeug.serving import make_server

from dcmn_plugin import load
from dcmn_plugin.web.app import create_app
from dcmn_plugin.web.turns import Turns
from tests.helpers import FIXTURES

CHROMIUM, DRIVER = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")

MARKUP = '</textarea><img src=x onerror="document.title=1"> &amp;'
PASSAGE = f"The cat is <b>red</b>. {MARKUP} It sat."
ARABIC = "\u0627\u0644\u0642\u0637\u0629 \u062d\u0645\u0631\u0627\u0621."
PLANTED = FIXTURES / "planted_faults.csv"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    flags = "headless disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), *(["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        driver.implicitly_wait(20)
        yield driver


@pytest.fixture(scope="module")
def server(trained_run):
    model = load(str(trained_run), -1)
    turns = Turns(model)
    listening = make_server("127.0.0.1", 0, create_app(model, turns=turns), threaded=True)
    threading.Thread(target=listening.serve_forever, daemon=True).start()
    yield SimpleNamespace(address=f"http://127.0.0.1:{listening.port}/", turns=turns)
    listening.shutdown()


@pytest.fixture
def home(browser, server):
    """In a new tab, since a tab remembers its typing."""
    browser.switch_to.new_window("tab")
    browser.get(server.address)


@contextmanager
def model_held(server):
    smaller = server.turns.admit(lambda: True)
    smaller.size = 1  # it has the turn until it is finished
    try:
        yield
    finally:
        server.turns.finish(smaller)


def find(browser, selector):
    return browser.find_element("css selector", selector)


def until(browser, condition):
    return WebDriverWait(browser, 20, 0.05).until(lambda _: browser.execute_script(f"return {condition}"))


def shows_only_text(browser):
    return browser.execute_script("return !document.querySelector('img, b')") and browser.title != "1"


def fits_a_phone(browser):
    screen = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    width = browser.execute_script("return document.documentElement.scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    return width <= 320


def send(browser, **fields):
    for name, text in fields.items():
        browser.execute_script("arguments[0].value = arguments[1]", find(browser, f"[name={name}]"), text)
    find(browser, "#ask button").click()


def ask(browser, **fields):
    send(browser, **fields)
    until(browser, "!document.querySelector('#ask output').value")


def typed(browser):
    fields = "[...document.querySelectorAll('main form')].flatMap((form) => [...new FormData(form).values()])"
    return browser.execute_script(f"return {fields}.map((value) => value.name ?? value)")


def wait_for_jobs(browser, count):
    until(browser, f"fetch('/health').then((reply) => reply.json()).then((health) => health.jobs == {count})")


def test_the_page_answers_and_hides_an_answer_that_is_stale(browser, home):
    ask(browser, passage=PASSAGE, question=f'"{MARKUP}', options=f"<b>red\n\n{MARKUP}")
    assert find(browser, "blockquote").text == find(browser, "mark.best").text
    assert find(browser, ".passage").text == find(browser, "[name=passage]").get_property("value") == PASSAGE
    assert find(browser, "#result h2").text in ("Answer: A. <b>red", f"Answer: B. {MARKUP}")
    assert shows_only_text(browser) and fits_a_phone(browser)
    find(browser, "[name=passage]").send_keys(" More.")
    assert not find(browser, "#result").is_displayed() and find(browser, "#stale").is_displayed()

    ask(browser, passage=ARABIC, options="red\nblue\nred")
    assert "Options A and C have the same text" in find(browser, "#result").text
    for selector in (".passage", "[name=passage]"):
        assert find(browser, selector).value_of_css_property("direction") == "rtl"
    browser.refresh()
    assert typed(browser)[:3] == [ARABIC, f'"{MARKUP}', "red\nblue\nred"]


def test_typing_during_an_answer_is_kept(browser, server, home):
    with model_held(server):
        send(browser, passage=PASSAGE, question="Which", options="red\nblue")
        assert find(browser, "#ask output").text == "Reading the passage\u2026"
        find(browser, "[name=question]").send_keys(" cat")
    until(browser, "!document.getElementById('stale').hidden")
    browser.switch_to.active_element.send_keys("?")
    assert typed(browser)[:3] == [PASSAGE, "Which cat?", "red\nblue"]
    ask(browser)
    assert find(browser, "#result h2").is_displayed()


def test_the_browsers_stop_keeps_the_typing_and_allows_another_try(browser, server, home):
    with model_held(server):
        send(browser, passage=PASSAGE, question="Which?", options="red\nblue")
        wait_for_jobs(browser, 2)
        assert not find(browser, "#ask button").is_enabled()
        browser.execute_cdp_cmd("Page.stopLoading", {})
        assert "was stopped" in find(browser, "#ask output.error").text
    assert typed(browser)[:3] == [PASSAGE, "Which?", "red\nblue"]
    ask(browser)
    assert find(browser, "#result h2").is_displayed()


def test_too_long_a_text_is_kept_and_not_sent(browser, home):
    fill = "const field = document.forms.ask.passage; field.hidden = true; field.value = 'a '.repeat(2.2e6)"
    browser.execute_script(fill)
    send(browser)
    assert "over 4 MB" in find(browser, "#ask output").text
    assert browser.execute_script("return document.forms.ask.passage.value.length") == 4_400_000


def test_a_refused_upload_keeps_both_forms_and_so_does_the_report(browser, home, tmp_path):
    path = tmp_path / "set.csv"
    path.write_text("passage,question,A,B,key\nIt is red.,Which?,red,blue,A\n,Why?,red,blue,B\n")
    find(browser, "[name=passage]").send_keys(PASSAGE)
    find(browser, "[name=file]").send_keys(str(path))
    find(browser, "summary").click()
    Select(find(browser, "[name=answer_format]")).select_by_value("letter")
    find(browser, "#upload button").click()
    assert "set.csv:3: the passage is empty" in find(browser, "#outcome .error").text
    assert typed(browser) == [PASSAGE, "", "", "set.csv", "", "", "", "letter"]
    find(browser, "[name=repeat_passage]").click()
    find(browser, "#start").click()
    find(browser, "nav a[href='/#upload']").click()
    find(browser, "#ask")
    assert typed(browser) == [PASSAGE, "", "", "", "letter", "on"]


def test_a_preview_follows_the_chosen_columns_and_remembers_them(browser, home, tmp_path):
    path = tmp_path / "set.csv"
    path.write_text("<b>Lesetext,question,A,B,Richtig\nIt is <b>red</b>.,<img src=x>,red,blue,B\n")
    find(browser, "[name=passage]").send_keys(PASSAGE)
    find(browser, "[name=file]").send_keys(str(path))
    find(browser, "#upload button").click()
    assert find(browser, "#preview strong").text == "0 passages, 1 question and 0 keys."
    Select(find(browser, "[name=passage_column]")).select_by_value("<b>Lesetext")
    Select(find(browser, "[name=answer_column]")).select_by_value("Richtig")
    assert find(browser, "#preview strong").text == "1 passage, 1 question and 1 key."
    assert shows_only_text(browser) and fits_a_phone(browser)
    assert typed(browser) == [PASSAGE, "", "", "set.csv", "<b>Lesetext", "", "Richtig", ""]
    find(browser, "[name=file]").send_keys(str(PLANTED))
    until(browser, "!document.querySelector('#preview h3, #columns select')")
    browser.refresh()
    find(browser, "[name=file]").send_keys(str(path))
    find(browser, "#upload button").click()
    assert find(browser, "#preview strong").text == "1 passage, 1 question and 1 key."


def test_an_upload_can_be_cancelled_or_ends_in_the_report(browser, server, home):
    def wait_for_progress():
        until(browser, "document.getElementById('progress')?.textContent.includes('Waiting')")

    find(browser, "[name=passage]").send_keys(PASSAGE)
    find(browser, "[name=file]").send_keys(str(PLANTED))
    with model_held(server):
        find(browser, "#upload button").click()
        find(browser, "#start").click()
        wait_for_progress()
        find(browser, "#running button").click()
        assert find(browser, "#cancelled").is_displayed()
        wait_for_jobs(browser, 1)
        find(browser, "#start").click()
        wait_for_progress()
        browser.back()
        until(browser, "!document.querySelector('main').hidden")
        browser.forward()
        wait_for_progress()
        browser.refresh()
    assert find(browser, "article .source").text.endswith(" (planted_faults.csv)")
    assert until(browser, "fetch(document.querySelector('nav a').href).then((reply) => reply.ok)")
    browser.back()
    until(browser, "document.querySelector('main')?.hidden === false")
    assert typed(browser)[0] == PASSAGE


def test_the_report_ranks_filters_and_survives_back(browser, allennlp, archive, tmp_path):
    def shown():
        articles = "[...document.querySelectorAll('article:not([hidden]) .source')]"
        return browser.execute_script(f"return {articles}.map((each) => +each.textContent.split(':').pop())")

    def choose(name, value):
        Select(find(browser, f"[name={name}]")).select_by_value(value)

    line = {"id": MARKUP, "passage": PASSAGE, "question": MARKUP, "type": MARKUP, "answer": 0}
    lines = [
        line | {"options": ["red", "None of the above"]},
        line | {"options": ["<b>", "<b>", "red"]},
        line | {"options": ["blue", "blue", "x" * 200], "type": "detail", "answer": None},
    ]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, lines)))
    allennlp("audit", archive, tmp_path / "data.jsonl", "-s", tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    assert shown() == [3, 2, 1] and fits_a_phone(browser)
    choose("order", "place")
    choose("flag", "duplicate_options")
    choose("type", MARKUP)
    assert shown() == [2]
    assert Select(find(browser, "[name=flag]")).first_selected_option.text == "Equal options (1)"
    assert Select(find(browser, "[name=type]")).options[0].text == "Any (2)"
    browser.get("about:blank")
    browser.back()
    assert shown() == [2]
    browser.back()
    until(browser, "!document.forms.filters.type.value")
    assert shown() == [2, 3]
    question = find(browser, "article:not([hidden])")
    assert not find(question, ".passage").is_displayed()
    find(question, "summary").click()
    assert find(question, "mark.best").text in find(question, ".passage").text == PASSAGE
    assert shows_only_text(browser)
    find(browser, "#clear").click()
    assert shown() == [3, 2, 1]
    printed = base64.b64decode(browser.print_page())
    assert extract_text(io.BytesIO(printed)).count("The cat is <b>red</b>.") >= 3
