"""How long a short request to `allennlp serve` takes: alone, beside a long one, and beside an upload."""

import argparse
import io
import json
import statistics
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

FIXTURES = Path(__file__).parents[2] / "fixtures"
SHORT_REQUESTS = 15


class Client:
    def __init__(self, port: int) -> None:
        self._port = port

    def send(self, path: str, body: bytes | None = None, kind: str = "application/json") -> HTTPConnection:
        connection = HTTPConnection("127.0.0.1", self._port)
        connection.request("POST" if body else "GET", path, body, {"Content-Type": kind})
        return connection

    def jobs(self) -> int:
        with closing(self.send("/health")) as connection:
            return json.load(connection.getresponse())["jobs"]

    def time_short_requests(self, name: str, other_jobs: int) -> None:
        line, seconds = (FIXTURES / "sample/question.jsonl").read_bytes(), []
        for _ in range(SHORT_REQUESTS):
            time.sleep(0.3)
            start = time.perf_counter()
            with closing(self.send("/predict", line)) as connection:
                status = connection.getresponse().status
            seconds.append(time.perf_counter() - start)
            if status != 200 or self.jobs() != other_jobs:
                raise SystemExit(f"{name}: a request failed, or the long job has ended")
        print(f"{name}: median {statistics.median(seconds):.2f} s, most {max(seconds):.2f} s", flush=True)


def story(sentences: int, questions: int, shop: int = 0) -> str:
    passage = " ".join(f"On day {day} shop {shop} sold {day % 17} loaves." for day in range(sentences))
    options = ["One", "Two", "Three", "Four"]
    asked = [{"question": f"How many were sold on day {at}?", "options": options} for at in range(questions)]
    return json.dumps({"passage": passage, "questions": asked})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    command = [Path(sys.executable).with_name("allennlp"), "serve", parser.parse_args().model, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = Client(int(server.stdout.readline().rpartition(":")[2].strip("/\n")))
            client.time_short_requests("Alone", 0)
            with closing(client.send("/predict", story(5000, 200).encode())):
                client.time_short_requests("Beside 200 questions on 40,000 words", 1)
            start = time.perf_counter()
            while client.jobs():
                time.sleep(0.05)
            print(f"That request was dropped {time.perf_counter() - start:.1f} s after its client left")
            lines = "\n".join(story(30, 4, shop) for shop in range(250)).encode()
            boundary, form = encode_multipart({"file": FileStorage(io.BytesIO(lines), "set.jsonl")})
            with closing(client.send("/audit", form, f"multipart/form-data; boundary={boundary}")) as upload:
                upload.getresponse()
            client.time_short_requests("Beside an upload of 1,000 questions", 1)
        finally:
            start = time.perf_counter()
            server.terminate()
    print(f"SIGTERM ended it in {time.perf_counter() - start:.1f} s, with status {server.returncode}")


if __name__ == "__main__":
    main()
