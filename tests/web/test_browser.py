import json
import os
import shutil
import threading
from types import SimpleNamespace

import pytest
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


def ask(browser, **fields):
    for name, text in fields.items():
        browser.execute_script("arguments[0].value = arguments[1]", find(browser, f"[name={name}]"), text)
    browser.execute_script("window.isOld = true")
    find(browser, "#ask button").click()
    until(browser, "!window.isOld && document.readyState == 'complete'")


def test_the_page_answers_and_hides_an_answer_that_is_stale(browser, server):
    browser.get(server.address)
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
    browser.back()
    typed, answered = "document.forms.ask.passage.value", "document.querySelector('.passage').textContent"
    until(browser, f"document.getElementById('result').hidden || {typed} == {answered}")
    assert find(browser, "#ask button").is_enabled()


def test_the_page_shows_that_it_works_and_keeps_too_long_a_text(browser, server):
    browser.get(server.address)
    submit = (
        "const form = document.forms.ask; form.passage.hidden = true; form.passage.value = 'a '.repeat(%d);"
    )
    submit += "return [form.onsubmit(), form.querySelector('output').value, form.passage.value.length]"
    assert browser.execute_script(submit % 5) == [True, "Reading the passage\u2026", 10]
    is_sent, message, length = browser.execute_script(submit % 2_200_000)
    assert not is_sent and "over 4 MB" in message and length == 4_400_000


def test_an_upload_can_be_cancelled_or_ends_in_the_report(browser, server):
    def upload():
        browser.get(server.address)
        find(browser, "[name=file]").send_keys(str(PLANTED))
        find(browser, "#upload button").click()
        until(browser, "document.getElementById('progress')?.textContent.includes('Waiting')")

    smaller = server.turns.admit(lambda: True)
    smaller.size = 1  # it has the turn until it is finished
    upload()
    find(browser, "button").click()
    assert find(browser, "#cancelled").is_displayed()
    until(browser, "fetch('/health').then((reply) => reply.json()).then((health) => health.jobs == 1)")
    upload()
    server.turns.finish(smaller)
    assert find(browser, "article .source").text.startswith("planted_faults.csv:")
    assert until(browser, "fetch(document.querySelector('nav a').href).then((reply) => reply.ok)")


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
