import io
import json
import re
import tempfile
import threading
from contextlib import suppress

import openpyxl
import pytest
from lxml import html

from dcmn_plugin import load
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.data.writers.formats import FORMATS
from dcmn_plugin.web.app import LARGEST_BODY_MB, MOST_QUESTIONS, create_app
from dcmn_plugin.web.turns import MOST_JOBS, Turns
from dcmn_plugin.web.uploads import MOST_RUNNING
from tests.helpers import FIXTURES

QUESTION = {"question": "Which cat?", "options": ["red", "blue"]}
LINE = {"id": "7", "passage": "The cat is red. It sat.", **QUESTION}


@pytest.fixture(scope="module")
def predictor(trained_run):
    return load(str(trained_run), -1)


@pytest.fixture
def turns(predictor):
    return Turns(predictor)


@pytest.fixture
def client(predictor, turns):
    return create_app(predictor, ["localhost"], turns).test_client()


def test_predict_takes_and_gives_the_contracts_lines(client, predictor):
    assert client.post("/predict", data=json.dumps(LINE)).json == predictor.predict_json(LINE)


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("", 400, "not valid JSON"),
        (b'{"passage": "caf\xe9"}', 400, "not Unicode"),
        ("[" * 100_000, 400, "not usable JSON"),
        ("[1]", 400, "expected a JSON object"),
        (json.dumps(LINE | {"options": ["red"]}), 400, "at least 2 options"),
        (json.dumps({"passage": "A.", "questions": [QUESTION] * (MOST_QUESTIONS + 1)}), 413, "200 questions"),
        (" " * (LARGEST_BODY_MB * 2**20 + 1), 413, "at most 4 MB"),
    ],
    ids=range(7),
)
def test_a_bad_body_gets_its_reason(client, body, status, reason):
    response = client.post("/predict", data=body)
    assert response.status_code == status
    assert reason in response.json["error"]


def test_other_methods_and_hosts_are_refused(client):
    assert client.get("/predict").status_code == 405
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400


def test_the_form_keeps_what_was_typed_when_it_is_refused(client):
    response = client.post("/", data={"passage": "The cat is red.", "question": "Which?"})
    assert response.status_code == 400
    assert "two or more options" in response.text and "The cat is red." in response.text


@pytest.mark.parametrize(
    ("options", "probabilities", "tied"),
    [
        ("red blue grey", [1 / 3] * 3, "A, B and C"),
        ("red blue grey", [0.2, 0.4, 0.4 + 1e-8], "B and C"),
        ("red blue grey", [0.5, 0.25, 0.25], ""),
        ("red blue red", [0.4, 0.2, 0.4], ""),
    ],
)
def test_the_page_announces_no_answer_to_a_tie(client, turns, monkeypatch, options, probabilities, tied):
    answers, changed = turns.answers, {"probabilities": probabilities}
    monkeypatch.setattr(turns, "answers", lambda *asked: [each | changed for each in answers(*asked)])
    page = client.post("/", data=LINE | {"options": options.replace(" ", "\n")}).text
    assert ("cannot choose" in page) == (f"options {tied} equally likely" in page) == bool(tied)
    assert {each in page for each in ("Answer: ", "<blockquote", "<mark", 'class="chosen"')} == {not tied}


def test_too_long_a_form_keeps_its_typing(client):
    response = client.post(
        "/", data={"passage": "word " * 2**20, "question": "Which cat?", "options": "a\nb"}
    )
    assert response.status_code == 413
    assert "Which cat?" in response.text and "word " * 2**20 in response.text


@pytest.mark.parametrize("path", ["/", "/predict", "/preview", "/audit"])
@pytest.mark.parametrize(
    "origin", ["http://example.org", "null", "http://localhost:81", "http://localhost.example"]
)
def test_another_sites_page_is_refused(client, path, origin):
    assert client.post(path, json=LINE, headers={"Origin": origin}).status_code == 403


def test_a_full_queue_is_told_when_to_retry_and_health_still_answers(client, turns):
    jobs = [turns.admit(lambda: True) for _ in range(MOST_JOBS)]
    response = client.post("/predict", json=LINE)
    assert response.status_code == 503 and int(response.headers["Retry-After"]) > 0
    assert client.get("/health").json == {"status": "ok", "jobs": MOST_JOBS}
    turns.finish(jobs[0])
    assert client.post("/predict", json=LINE, headers={"Origin": "http://localhost"}).status_code == 200


def test_a_request_whose_client_has_left_is_dropped(client, turns):
    gone = {"waitress.client_disconnected": lambda: True}
    assert client.post("/predict", json=LINE, environ_overrides=gone).status_code == 503
    assert not turns.jobs


def uploaded(client, turns, files, **fields):
    """The address of the audit, once it has ended."""
    sent = [(io.BytesIO(content), name) for name, content in files.items()]
    address = client.post("/audit", data={"file": sent, **fields}).location
    turns.wait_until_idle()
    return address


@pytest.mark.parametrize(
    ("paths", "source"),
    [
        (
            {"../\u0627\u062e\u062a\u0628\u0627\u0631.csv": "table/questions.csv"},
            "\u0627\u062e\u062a\u0628\u0627\u0631.csv:2",
        ),
        ({"quiz.xml": "moodle_xml/quiz.xml"}, "quiz.xml:"),
        ({"a.tsv": "mctest/mc160.sample.tsv", "a.ans": "mctest/mc160.sample.ans"}, "a.tsv:1"),
    ],
)
def test_an_upload_ends_in_a_report_and_leaves_no_file(client, turns, tmp_path, monkeypatch, paths, source):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    address = uploaded(client, turns, {name: (FIXTURES / path).read_bytes() for name, path in paths.items()})
    page = client.get(address, follow_redirects=True).text
    assert source.partition(":")[0] in page and str(tmp_path) not in page and "no keys" not in page
    assert ("skipped 1 question" in page) == ("quiz.xml" in paths)
    rows = list(openpyxl.load_workbook(io.BytesIO(client.get(f"{address}findings.xlsx").data)).active.values)
    assert rows[1][-1].startswith(source)
    assert not any(tmp_path.iterdir())


def fixture_files(*paths):
    return {(FIXTURES / path).name: (FIXTURES / path).read_bytes() for path in paths}


def test_every_uploaded_file_is_read(client, turns):
    files = fixture_files(
        *("shapes/styled_last_row.xlsx", "shapes/clean.jsonl"),
        *("mctest/mc160.sample.tsv", "mctest/mc160.sample.ans"),
        *(FIXTURES / "qti/items").glob("*.*"),
    )
    assert "imsmanifest.xml" in files
    page = client.get(uploaded(client, turns, files | {"README.txt": b"Notes."}), follow_redirects=True).text
    sources = set(re.findall(r'class="[^"]*source[^"]*"[^>]*>(?:[^<]*\()?([\w.]+)[:),]', page))
    assert {"styled_last_row.xlsx", "clean.jsonl", "mc160.sample.tsv"} < sources
    assert "README.txt" in page


@pytest.mark.parametrize("name", ["notes.txt", "paper.pdf", "picture.png", "lone.ans", "~$set.xlsx"])
def test_an_uploaded_file_that_cannot_be_read_is_named(client, turns, name):
    response = client.get(uploaded(client, turns, fixture_files("shapes/clean.jsonl") | {name: b"Notes."}))
    assert response.status_code == 400 and f">{name}:" in response.text


def test_a_bad_upload_names_its_line_and_a_setting_can_mend_it(client, turns):
    files = {"set.csv": b"passage,question,A,B,key\nIt is red.,Which?,red,blue,A\n,Why?,red,blue,B\n"}
    response = client.get(uploaded(client, turns, files, answer_format="letter"))
    assert response.status_code == 400 and ">set.csv:3: the passage is empty" in response.text
    assert '"letter" selected' in response.text
    assert client.get(uploaded(client, turns, files, repeat_passage="on")).location.endswith("report.html")


def previewed(client, text, **fields):
    return client.post("/preview", data={"file": (io.BytesIO(text.encode()), "set.csv"), **fields})


def test_a_preview_shows_what_was_read_by_the_chosen_columns_and_keeps_nothing(
    client, turns, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    table = "Lesetext,Frage,Eins,Zwei,Richtig\nIt is red.,Which?,red,blue,B\n"
    refused = previewed(client, table)
    assert refused.status_code == 400 and '<option value="Lesetext">' in refused.text
    chosen = {"passage_column": "Lesetext", "question_column": "Frage", "answer_column": "Richtig"}
    chosen["options_column"] = ["Eins", "Zwei"]
    page = previewed(client, table, **chosen).text
    assert "1 passage, 1 question and 1 key." in page and "row 2 (set.csv)" in page
    assert "0 passages" in previewed(client, table, **chosen | {"passage_column": "-"}).text
    assert not turns.jobs and not any(tmp_path.iterdir())
    address = uploaded(client, turns, {"set.csv": table.encode()}, **chosen)
    assert all(f'href="test{ending}"' in client.get(f"{address}report.html").text for ending in FORMATS)
    line = json.loads(client.get(f"{address}test.jsonl").data)
    assert (line["passage"], line["questions"][0]["answer"]) == ("It is red.", 1)
    assert client.get(f"{address}test.pdf").status_code == 404


@pytest.mark.parametrize(
    ("table", "fields", "advice"),
    [
        ("question,A,B,C,key\nWhich?,x,y,z,1\n", {}, "say that the keys are \u201cnumbers from 0\u201d ("),
        ("question,A,B,key\nWhich?,x,y,7\n", {"answer_format": "from_1"}, "set to \u201cnumbers from 1"),
        ("passage,question,A,B\nIt is.,Which?,x,y\n,Why?,x,y\n", {}, "tick \u201cAn empty passage is"),
        ("Frage,A,B\nWhich?,x,y\n", {}, "choose the columns under"),
    ],
)
def test_the_page_names_its_own_controls(client, table, fields, advice):
    text = html.fromstring(previewed(client, table, **fields).text).get_element_by_id("upload").text_content()
    assert advice in text and not re.search("--reader|reader's|answer_format|repeat_passage", text)


def test_asking_with_no_passage_names_the_field(client):
    assert "under Passage" in client.post("/", data={"passage": " ", "options": "red\nblue"}).text


def test_a_readers_warning_stands_at_the_top_of_the_report(client, turns):
    report = client.get(uploaded(client, turns, fixture_files("moodle_xml/quiz.xml")) + "report.html")
    first = html.fromstring(report.text).find(".//p")
    assert "warning" in first.classes and "skipped 1 question" in first.text


def test_a_report_stays_its_hour_whatever_else_is_uploaded(client, turns, monkeypatch):
    files = fixture_files("shapes/clean.jsonl")
    report = uploaded(client, turns, files) + "report.html"
    for other in [{"bad.jsonl": b"{"}, files] * 10:
        assert client.get(uploaded(client, turns, other)).status_code == (303 if other is files else 400)
    monkeypatch.setattr("dcmn_plugin.web.uploads.MOST_KEPT_MB", 0.1)
    response = client.post("/audit", data={"file": (io.BytesIO(b"{"), "a.jsonl")})
    assert response.status_code == 503 and "no room for another report" in response.text
    assert client.get(report).status_code == 200
    monkeypatch.setattr("dcmn_plugin.web.uploads.LONGEST_KEPT", -1)
    assert client.get(report).status_code == 404
    assert uploaded(client, turns, files)


def test_cancelling_stops_a_parser_and_frees_its_place(client, turns, tmp_path, monkeypatch):
    parsing, test_has_ended = threading.Semaphore(0), threading.Event()

    def endless_scan(self, path):
        parsing.release()
        while not test_has_ended.is_set():
            with suppress(Exception):  # as a reader does with a damaged file
                path.split()
        return iter(())

    def send():
        return client.post("/audit", data={"file": (io.BytesIO(b"{"), "a.jsonl")})

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    try:
        with monkeypatch.context() as patch:
            patch.setattr(AutoReader, "scan", endless_scan)
            addresses = [send().location for _ in range(MOST_RUNNING)]
            assert all(parsing.acquire(timeout=60) for _ in addresses) and send().status_code == 503
        for address in addresses:
            client.post(f"{address}cancel")
        turns.wait_until_idle()
        assert not turns.jobs and not any(tmp_path.iterdir())
        assert client.get(uploaded(client, turns, fixture_files("shapes/clean.jsonl"))).status_code == 303
    finally:
        test_has_ended.set()


def test_an_upload_that_nobody_watches_is_dropped(client, turns, monkeypatch):
    monkeypatch.setattr("dcmn_plugin.web.uploads.LONGEST_UNWATCHED", 0)
    assert "was stopped" in client.get(uploaded(client, turns, {"a.jsonl": json.dumps(LINE).encode()})).text


def test_the_page_says_when_its_model_is_not_the_one_to_audit_with(trained_run):
    model = load(str(trained_run), -1)
    fast, accurate = (
        create_app(model, name=name).test_client().get("/").text for name in ("fast", "accurate")
    )
    assert "not the one to audit with" in fast and "model-advice" not in accurate
