"""Questions a second from a mock server that takes 200 ms for each: sixteen at once against one."""

import argparse
import time

import dcmn_plugin
from dcmn_plugin.data import Passage, Question
from tests.model_server import ModelServer, stated


def rate(model: dcmn_plugin.LoadedModel, questions: int, on_a_passage: int, at_once: int) -> float:
    asked = tuple(Question(f"Which, {at}?", ("red", "blue")) for at in range(on_a_passage))
    passages = [Passage(f"Cat {at} is red.", asked) for at in range(questions // on_a_passage)]
    start = time.perf_counter()
    list(model.predict_passages(passages, at_once))
    return questions / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.2, help="for the mock to take")
    seconds = parser.parse_args().seconds
    with ModelServer(lambda body: time.sleep(seconds) or stated(body)) as server:
        model = dcmn_plugin.load(server.url)
        rate(model, 1, 1, 1)
        print(f"one at a time: {(one := rate(model, 20, 4, 1)):.1f}")
        for on_a_passage in 1, 4, 320:
            start, many = time.process_time(), rate(model, 320, on_a_passage, 16)
            cpu = f"{(time.process_time() - start) / 320 * 1000:.1f} ms of CPU each, with the mock's"
            print(f"16 at once, {on_a_passage} on a passage: {many:.1f}, {many / one:.1f}x; {cpu}")


if __name__ == "__main__":
    main()
