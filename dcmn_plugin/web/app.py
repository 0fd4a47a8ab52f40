"""A page to ask on, and `POST /predict`."""

import threading
from typing import Any

from flask import Flask, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.entities import has_placeholder
from dcmn_plugin.data.files import decode_unicode, parse_json
from dcmn_plugin.data.readers import parse_passage
from dcmn_plugin.predictors import MultipleChoicePredictor
from dcmn_plugin.web.pages import render

LARGEST_BODY_MB = 4
MOST_QUESTIONS = 200
_BODY = "body"


def create_app(predictor: MultipleChoicePredictor, trusted_hosts: list[str] | None = None) -> Flask:
    """`trusted_hosts` keeps other sites' pages from reaching a local server under names of their own."""
    app = Flask(__name__, static_folder=None)
    largest = LARGEST_BODY_MB * 2**20
    app.config.update(MAX_CONTENT_LENGTH=largest, MAX_FORM_MEMORY_SIZE=largest, TRUSTED_HOSTS=trusted_hosts)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    one_at_a_time = threading.Lock()

    def answer(passage: Passage) -> dict[str, Any]:
        if len(passage.questions) > MOST_QUESTIONS:
            raise RequestEntityTooLarge
        with one_at_a_time:
            return next(predictor.predict_passages([passage], batch_size=1))

    def page(passage: Passage | None = None, error: str = "", form: Any = None) -> str:
        answers = passage and answer(passage)["answers"]
        return render("ask", passage=passage, answers=answers, error=error, form=form or {})

    @app.post("/predict")
    def predict() -> dict[str, Any]:
        return answer(parse_passage(parse_json(decode_unicode(request.get_data(), _BODY), _BODY)))

    @app.route("/", methods=["GET", "POST"])
    def ask() -> str:
        if request.method != "POST":
            return page()
        options = [
            option.strip() for option in request.form.get("options", "").splitlines() if option.strip()
        ]
        line = {key: request.form.get(key, "") for key in ("passage", "question")}
        if not options and not has_placeholder(line["question"]):
            raise InputError("give two or more options, one on each line")
        return page(parse_passage({**line, "options": options or None}), form=request.form)

    def refuse(reason: str, status: int, form: Any = None) -> tuple[Any, int]:
        return page(error=reason, form=form) if request.path == "/" else {"error": reason}, status

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> tuple[Any, int]:
        return refuse(str(error), 400, request.form)

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(error: HTTPException) -> tuple[Any, int]:
        return refuse(f"a request may hold at most {LARGEST_BODY_MB} MB and {MOST_QUESTIONS} questions", 413)

    @app.errorhandler(HTTPException)
    def other_error(error: HTTPException) -> tuple[Any, int]:
        return refuse(str(error.description), error.code or 500)

    return app
