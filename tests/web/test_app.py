import json

import pytest

from dcmn_plugin import load
from dcmn_plugin.web.app import LARGEST_BODY_MB, MOST_QUESTIONS, create_app

QUESTION = {"question": "Which cat?", "options": ["red", "blue"]}
LINE = {"id": "7", "passage": "The cat is red. It sat.", **QUESTION}


@pytest.fixture(scope="module")
def predictor(trained_run):
    return load(str(trained_run), -1)


@pytest.fixture
def client(predictor):
    return create_app(predictor, ["localhost"]).test_client()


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
