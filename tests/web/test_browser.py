import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select

CHROMIUM, DRIVER = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")

MARKUP = '</textarea><img src=x onerror="document.title=1"> &amp;'
PASSAGE = f"The cat is <b>red</b>. {MARKUP} It sat."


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


@pytest.fixture
def address(archive):
    command = [Path(sys.executable).with_name("allennlp"), "serve", archive, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().split()[-1]
        server.kill()


def find(browser, selector):
    return browser.find_element("css selector", selector)


def shows_only_text(browser):
    return browser.execute_script("return !document.querySelector('img, b')") and browser.title != "1"


def test_the_page_answers_and_highlights(browser, address):
    assert address.startswith("http://127.0.0.1:")
    browser.get(address)
    for name, text in {
        "passage": PASSAGE,
        "question": f'"{MARKUP}',
        "options": f"<b>red\n\n{MARKUP}",
    }.items():
        find(browser, f"[name={name}]").send_keys(text)
    find(browser, "button").click()
    assert find(browser, "mark.best").text in find(browser, ".passage").text == PASSAGE
    assert find(browser, ".chosen").text in ("<b>red", MARKUP)
    assert find(browser, "[name=passage]").get_property("value") == PASSAGE
    assert shows_only_text(browser)


def test_the_report_filters_and_opens_a_question(browser, allennlp, archive, tmp_path):
    line = {"id": MARKUP, "passage": PASSAGE, "question": MARKUP, "type": MARKUP, "answer": 0}
    lines = [line | {"options": options} for options in (["red", "blue"], ["<b>", "<b>", "red"])]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, lines)))
    allennlp("audit", archive, tmp_path / "data.jsonl", "-s", tmp_path)
    browser.get((tmp_path / "report.html").as_uri())
    Select(find(browser, "#filter")).select_by_value("duplicate_options")
    (shown,) = [each for each in browser.find_elements("css selector", "details") if each.is_displayed()]
    assert not find(shown, ".passage").is_displayed()
    find(shown, "summary").click()
    assert find(shown, "mark.best").text in find(shown, ".passage").text == PASSAGE
    assert shows_only_text(browser)
