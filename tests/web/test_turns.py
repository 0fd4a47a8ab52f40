import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from dcmn_plugin import load
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.web.turns import Dropped, Turns

QUESTION = Question("Which cat?", ("red", "blue"))
SHORT, LONG = (Passage("The cat is red. " * count, (QUESTION,)) for count in (1, 400))


def test_a_short_job_passes_a_long_one_which_is_dropped_inside_the_model(trained_run):
    turns, is_inside, has_left = Turns(load(str(trained_run), -1)), threading.Event(), threading.Event()
    checks = []

    def is_wanted():
        checks.append(None)
        if len(checks) == 3:  # the first is before the batch, and the others are between its layers
            is_inside.set()
        return not has_left.is_set()

    long_job, short_job = turns.admit(is_wanted), turns.admit(lambda: True)
    long_job.measure([LONG])
    with ThreadPoolExecutor(1) as pool:
        long_answers = pool.submit(list, turns.answers(long_job, [LONG]))
        assert is_inside.wait(60)
        short_job.measure([SHORT])
        assert len(list(turns.answers(short_job, [SHORT]))) == 1 and not long_answers.done()
        has_left.set()
        with pytest.raises(Dropped):
            long_answers.result()


def test_the_server_drops_a_request_that_is_left_and_stops_cleanly_amid_another(archive):
    def sent(method, path, body=None):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request(method, path, body)
        return closing(connection)

    def wait_for_jobs(count):
        while True:
            with sent("GET", "/health") as connection:
                if json.load(connection.getresponse())["jobs"] == count:
                    return

    questions = [{"question": f"Cat {number}?", "options": ["red", "blue"]} for number in range(50)]
    long_line = json.dumps({"passage": "The cat is red. " * 2000, "questions": questions})
    command = [Path(sys.executable).with_name("allennlp"), "serve", archive, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().removeprefix("Serving on http://127.0.0.1:").strip("/\n"))
            with sent("POST", "/predict", long_line):
                wait_for_jobs(1)
            wait_for_jobs(0)
            with sent("POST", "/predict", long_line) as connection:
                wait_for_jobs(1)
                server.send_signal(signal.SIGTERM)
                assert connection.getresponse().status == 503
            assert server.wait(60) == 0 and "Traceback" not in server.stderr.read()
        finally:
            server.kill()
