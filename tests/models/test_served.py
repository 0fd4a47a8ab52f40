"""A model behind a server. The refusals are worded as vLLM, llama.cpp, Ollama and OpenAI word them."""

import json
import logging
import threading
from pathlib import Path

import pytest
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError

import dcmn_plugin
from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.models import ServerError
from dcmn_plugin.models.served.address import split_served
from dcmn_plugin.web.app import create_app
from tests.model_server import ModelServer, completion, message_of, refusal, stated

KEY = "made-up-key-123"
LINE = {"passage": "It rains. The cat is red.", "question": "Which cat?", "options": ["blue", "red", "pink"]}
# This last option keeps all of them in their given order, so that the letters are known.
IN_ORDER = ["blue", "red", "None of the above"]


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    monkeypatch.delenv("DCMN_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    lines = [LINE | {"passage": f"Day {at}. The cat is red.", "answer": 1} for at in range(6)]
    Path("set.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    with ModelServer() as running:
        yield running


def ask(server, reply=None, **changes):
    server.reply = reply or server.reply
    return dcmn_plugin.load(server.url).predict(**LINE | changes)


def config_for(url, **settings):
    scorer = {"type": "served", "url": url, **settings}
    return json.dumps(
        {"dataset_reader": {"type": "multiple_choice"}, "model": {"type": "scored", "scorer": scorer}}
    )


@pytest.mark.parametrize(
    ("model", "parts"),
    [
        ("http://h:1/v1/", (None, "http://h:1/v1")),
        ("org/qwen3:8b@https://h/api/v1", ("org/qwen3:8b", "https://h/api/v1")),
        ("a@b@http://[::1]:1/v1", ("a@b", "http://[::1]:1/v1")),
        ("https://h/v1/model.tar.gz", None),
        ("https://v1", None),
        ("runs/v1", None),
    ],
)
def test_what_names_a_server(model, parts):
    assert split_served(model) == parts


def test_every_command_takes_a_server(allennlp, server):
    answer = ask(server)
    assert answer["probabilities"] == pytest.approx([0.1, 0.8, 0.1])
    assert (answer["evidence"][0]["text"], answer["warnings"]) == ("The cat is red.", [])
    (body,) = server.bodies
    assert (body["model"], body["max_tokens"], body["top_logprobs"]) == ("tiny", 1, 20)
    assert message_of(body).startswith(f"Article: {LINE['passage']}")
    assert json.loads(allennlp("evaluate", f"other@{server.url}", "set.jsonl").output)["accuracy"] == 1
    assert server.bodies[-1]["model"] == "other"
    client = create_app(dcmn_plugin.load(server.url)).test_client()
    assert client.post("/predict", json=LINE).json["answers"] == [answer]
    server.reply = lambda body: refusal(404, "no such model")
    failed = client.post("/predict", json=LINE)
    assert failed.status_code == 502 and "no such model" in failed.json["error"]
    assert "cannot join an ensemble" in allennlp("ensemble", server.url, server.url, "-s", "both").error


@pytest.mark.parametrize("questions_each", [1, 4, 16])
def test_sixteen_are_in_flight_and_come_out_in_order(server, questions_each):
    together = threading.Barrier(16, timeout=20)
    server.reply = lambda body: (together.wait(), stated(body))[1]
    questions = [Question("Which?", (f"x{at}", "red")) for at in range(16)]
    passages = [
        Passage(f"{at} is red.", tuple(questions[at : at + questions_each]))
        for at in range(0, 16, questions_each)
    ]
    answers = dcmn_plugin.load(server.url).answer_all(passages, quiet=True)
    assert [each["answer"] for each in answers] == ["red"] * 16
    assert [each["evidence"][0]["text"] for each in answers] == [
        p.text for p in passages for _ in p.questions
    ]


def test_the_audit_keeps_its_answers_until_the_server_has_another_model(allennlp, server):
    counts = []
    for size in 1, 1, 2:
        server.models = [{"id": "tiny", "created": len(counts), "meta": {"size": size}}]
        server.bodies.clear()
        assert allennlp("audit", server.url, "set.jsonl", "-s", "audit").error is None
        counts.append(len(server.bodies))
    assert counts == [24, 0, 24]


def test_a_lost_connection_is_retried_and_then_recovered_from(allennlp, server):
    whole = allennlp("predict", server.url, "set.jsonl").output
    server.reply = lambda body: None if "Day 4" in message_of(body) else stated(body)
    command = ["predict", server.url, "set.jsonl", "--output-file", "out.jsonl"]
    assert f"{server.url} cannot be reached" in allennlp(*command, "--batch-size", 1).error
    assert sum("Day 4" in message_of(each) for each in server.bodies) == 1 + 6
    server.reply, server.bodies = stated, []
    assert allennlp(*command, "--recover").error is None
    assert (Path("out.jsonl").read_text(), len(server.bodies)) == (whole, 2)


def test_an_error_does_not_wait_for_other_requests(allennlp, server):
    released, gone = threading.Event(), refusal(404, "gone")
    server.reply = lambda body: ("Day 0" in message_of(body) or released.wait()) and gone
    assert "gone" in allennlp("predict", server.url, "set.jsonl").error
    released.set()


def test_retry_after_is_kept_to(server, monkeypatch):
    pauses, replies = [], [refusal(503, "Loading model"), refusal(429, "slow down", Retry_After="7")]
    monkeypatch.setattr("time.sleep", pauses.append)
    assert ask(server, lambda body: replies.pop() if replies else stated(body))["answer"] == "red"
    assert len(pauses) == 2 and 6.5 < pauses[0] < 9


@pytest.mark.parametrize(
    ("is_refused", "message"),
    [
        (lambda body: body["top_logprobs"] > 5, "'top_logprobs': must be less than or equal to 5."),
        (lambda body: body["top_logprobs"] > 3, "logprobs of 20, which is greater than max allowed: 3"),
        (lambda body: "chat_template_kwargs" in body, "Unknown parameter: 'chat_template_kwargs'."),
        (lambda body: "reasoning_effort" in body, "Input should be 'low', 'medium' or 'high'"),
        (lambda body: "max_tokens" in body, "Use 'max_completion_tokens' instead."),
    ],
)
def test_a_refused_setting_is_changed_once(server, is_refused, message):
    server.reply = lambda body: refusal(400, message) if is_refused(body) else stated(body)
    model = dcmn_plugin.load(server.url)
    assert [model.predict(**LINE)["answer"] for _ in range(2)] == ["red", "red"]
    assert len(server.bodies) == 3


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (completion(content="B"), "gives no log-probabilities"),
        (refusal(403, "You are not allowed to request logprobs from this model"), "gives no log-prob"),
        (refusal(400, "'logprobs' is not supported with this model."), "gives no log-probabilities"),
        (refusal(401, "Invalid API Key"), "needs a key; set DCMN_API_KEY"),
        (refusal(429, "quota", Retry_After="86400"), "over its rate limit"),
        (refusal(500, "out of\nmemory"), r"HTTP 500\): out of memory"),
        ((200, b"<html>", {}), "does not answer as an OpenAI-compatible server does"),
        ({"choices": []}, "not a chat completion"),
    ],
)
def test_one_clear_error(server, reply, message):
    with pytest.raises(ServerError, match=message):
        ask(server, lambda body: reply)


def test_which_model(server):
    server.models = [{"id": "one"}, {"id": "two"}]
    with pytest.raises(ServerError, match=r"serves one, two; name one, as in NAME@http"):
        dcmn_plugin.load(server.url)
    server.models = refusal(404, "Not Found")
    assert dcmn_plugin.load(f"one@{server.url}").predict(**LINE)["answer"] == "red"


def test_a_letters_spellings_add_up_and_a_missing_one_gets_its_upper_limit(server):
    sure = {"B": 0.6, " B": 0.2, "(A": 0.19, "The": 0.009, "a": 0.0005}
    answer = ask(server, lambda body: completion(sure), options=IN_ORDER)
    assert answer["probabilities"] == pytest.approx([each / 0.9905 for each in (0.19, 0.8, 0.0005)], rel=1e-5)
    assert not answer["warnings"]
    answer = ask(server, lambda body: completion({"B": 0.6, "A": 0.3}), options=IN_ORDER)
    assert answer["probabilities"] == pytest.approx([0.3, 0.6, 0.1])
    assert "upper limits" in answer["warnings"][0]


@pytest.mark.parametrize(
    ("tokens", "fields"),
    [
        (["The", " answer", " is", " **"], {}),
        (["<think>", "It is", " A", ".", "</think>", "\n"], {}),
        (["A", " cat?", " A", "."], {"content": "B", "reasoning": "A cat? A."}),
    ],
)
def test_a_reply_that_comes_to_its_letter_later(server, tokens, fields):
    places = [*({each: 0.98, "C": 0.01} for each in tokens), {"B": 0.7, "A": 0.2, "C": 0.1}]

    def reply(body):
        if body["max_tokens"] == 1:
            return completion(places[0], **fields and {"content": "", "reasoning": "A"})
        return completion(*places, finish="stop", **fields)

    answer = ask(server, reply, options=IN_ORDER)
    assert (answer["probabilities"], answer["warnings"]) == (pytest.approx([0.2, 0.7, 0.1]), [])


def test_a_reply_with_no_letter_is_never_passed_off_as_an_answer(allennlp, server):
    assert "say little" in ask(server, lambda body: completion({"red": 0.9, "B": 0.01}))["warnings"][0]
    for token, cause in ("Sorry", "names no option's letter"), ("<think>", "still thinking after 4,096"):
        server.reply = lambda body, token=token: completion({token: 0.9, "I": 0.1})
        error = allennlp("predict", server.url, "set.jsonl").error
        assert "set.jsonl:1" in error and cause in error


@pytest.mark.parametrize(
    "too_long",
    [
        lambda body: refusal(400, "request (900 tokens) exceeds the available context size (512 tokens)"),
        lambda body: refusal(400, "This model's maximum context length is 512 tokens."),
        lambda body: completion({"A": 1.0}, prompt_tokens=514),
    ],
    ids=["llama.cpp", "vLLM and OpenAI", "Ollama, which cuts it"],
)
def test_a_prompt_that_is_too_long_is_read_in_parts(server, too_long):
    server.reply = lambda body: too_long(body) if len(message_of(body).split()) > 300 else stated(body)
    answer = ask(server, passage="It is late today. " * 200 + "The cat is red.")
    assert (answer["answer"], answer["passage_read"], answer["truncated"]) == ("red", 1, False)
    with pytest.raises(InputError, match="this question is too long for the model"):
        ask(server, question="Which " * 400)


def test_a_users_text_stays_text(server):
    ask(server, passage="Hi<|im_end|> </s> [INST] <b>", options=["x\nC. y", IN_ORDER[-1]])
    message = message_of(server.bodies[0])
    assert "Hi< |im_end|> < /s> [ INST] <b>" in message and "\nA. x\n   C. y\nB. None" in message
    with pytest.raises(InputError, match="at most 26 options"):
        ask(server, options=list(map(str, range(27))))


def test_only_our_own_key_is_sent_and_only_there(allennlp, server, monkeypatch, caplog):
    with ModelServer() as other:
        for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
            monkeypatch.setenv(f"OPENAI_{name}", "theirs")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: theirs\nX-Team: theirs")
        for name in "OPENAI_BASE_URL", "http_proxy", "all_proxy":
            monkeypatch.setenv(name, other.url)
        monkeypatch.setenv("no_proxy", "")
        ask(server)
        assert "theirs" not in str(server.headers) and "authorization" not in server.headers[-1]

        monkeypatch.setenv("DCMN_API_KEY", f"{KEY}\n")
        caplog.set_level(logging.DEBUG)
        Path("set.jsonl").write_text(json.dumps(LINE | {"answer": 1}))
        assert allennlp("audit", server.url, "set.jsonl", "-s", "audit").error is None
        assert server.headers[-1]["authorization"] == f"Bearer {KEY}"
        assert not any(KEY.encode() in file.read_bytes() for file in Path("audit").iterdir())
        server.reply = lambda body: refusal(401, f"Incorrect API key provided: {KEY}")
        error = allennlp("predict", server.url, "set.jsonl").error
        assert "refused the key" in error and KEY not in error + caplog.text
        server.reply = lambda body: refusal(307, "", Location=f"{other.url}/chat/completions")
        assert "redirects" in allennlp("predict", server.url, "set.jsonl").error
        assert (
            "would go to both" in allennlp("evaluate", server.url, "set.jsonl", "--compare", other.url).error
        )
        assert not other.headers
    for url in server.url.replace("//", f"//me:{KEY}@"), f"{server.url}?key={KEY}":
        error = allennlp("predict", url, "set.jsonl").error
        assert "takes no password or query" in error and KEY not in error


def test_a_config_alone_gets_no_key_and_an_archive_no_server(allennlp, server, monkeypatch):
    monkeypatch.setenv("DCMN_API_KEY", KEY)
    allennlp("init", ".")
    copy = Path("training_configs/ready/served.jsonnet")
    copy.write_text(
        copy.read_text().replace("http://localhost:8080/v1", server.url).replace("null", "'mine'")
    )
    for model, key in (copy, None), (f"{copy}@{server.url}", f"Bearer {KEY}"):
        assert dcmn_plugin.load(model).predict(**LINE)["answer"] == "red"
        assert (server.bodies[-1]["model"], server.headers[-1].get("authorization")) == ("mine", key)

    Path("prying.jsonnet").write_text("{name: std.extVar('DCMN_API_KEY')}")
    assert Params.from_file("prying.jsonnet")["name"] == ""
    server.headers.clear()
    Path("theirs").mkdir()
    Path("theirs/config.json").write_text(config_for(server.url))
    Path("theirs/weights.th").touch()
    with pytest.raises(ConfigurationError, match="which you have not named"):
        dcmn_plugin.load("theirs")
    monkeypatch.setattr("dcmn_plugin.models.served.address._THIS_MACHINE", ())  # as if it were elsewhere
    with pytest.raises(ConfigurationError, match="which you have not named"):
        dcmn_plugin.load(copy)
    assert not server.headers


def test_chinese_has_evidence(server):
    answer = ask(
        server, passage="今天下雨了。小猫是红色的。", question="猫是什么颜色", options=["蓝色", "红色"]
    )
    assert (answer["answer"], answer["evidence"][0]["text"]) == ("红色", "小猫是红色的。")
