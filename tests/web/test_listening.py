import json
import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse

import pytest
from waitress import wasyncore

from dcmn_plugin import load
from dcmn_plugin.web.app import create_app
from dcmn_plugin.web.listening import listen
from tests.helpers import FIXTURES

MEGABYTE = b" " * 2**20
LIMITS = [("/predict", 4, "at most 4 MB"), ("/audit", 50, "upload is over 50 MB"), ("/", 50, "text is over")]


@pytest.fixture(scope="module")
def address(trained_run):
    server = listen(create_app(load(str(trained_run), -1)), "127.0.0.1", 0)
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    yield "127.0.0.1", int(server.effective_port)
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
    thread.join()


def begun(address, path, *headers):
    connection = socket.create_connection(address, 60)
    connection.sendall("\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode())
    return connection


def reply_to(address, method, path, body=None):
    with closing(HTTPConnection(*address, timeout=60)) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, json.load(response)


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(("path", "megabytes", "reason"), LIMITS)
def test_an_oversized_body_is_refused_before_it_has_ended(address, path, megabytes, reason, is_chunked):
    header = "Transfer-Encoding: chunked" if is_chunked else f"Content-Length: {megabytes * 2**20 + 1}"
    with begun(address, path, header) as connection:
        for _ in range(is_chunked * (megabytes + 1)):
            connection.sendall(b"100000\r\n" + MEGABYTE + b"\r\n")
        (response := HTTPResponse(connection)).begin()
        shown = response.read().decode().rpartition('role="alert"')[2][:150]
        assert response.status == 413 and reason in shown
        assert connection.recv(1) == b""


def test_a_client_that_asks_first_is_not_told_to_go_on(address):
    with begun(address, "/audit", f"Content-Length: {2**40}", "Expect: 100-continue") as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_sends_everything_first_still_hears_why(address):
    status, reply = reply_to(address, "POST", "/predict", MEGABYTE * 40)
    assert status == 413 and "at most 4 MB" in reply["error"]


def test_a_body_at_the_limit_is_answered_whole_or_in_chunks(address):
    line = (FIXTURES / "sample/question.jsonl").read_bytes().ljust(4 * 2**20)
    assert [reply_to(address, "POST", "/predict", body)[0] for body in (line, iter([line]))] == [200, 200]


def test_health_answers_beside_stalled_uploads(address):
    with ExitStack() as stalled:
        for _ in range(110):
            stalled.enter_context(begun(address, "/audit", "Content-Length: 1000000")).sendall(b"start")
        assert reply_to(address, "GET", "/health") == (200, {"status": "ok", "jobs": 0})
