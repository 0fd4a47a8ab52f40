"""The server's routes. docs/server.md lists them."""

import io
import math
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, current_app, redirect, request, send_file, url_for
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from dcmn_plugin.api import LoadedModel
from dcmn_plugin.audit.wording_rules import about_equal_options
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.entities import has_placeholder
from dcmn_plugin.data.fields.key_column import ANSWER_FORMATS
from dcmn_plugin.data.files import decode_unicode, parse_json
from dcmn_plugin.data.readers import parse_passage
from dcmn_plugin.data.records import letter
from dcmn_plugin.data.tables import column_key
from dcmn_plugin.models import ServerError
from dcmn_plugin.pages import render
from dcmn_plugin.web.turns import Busy, Dropped, Turns
from dcmn_plugin.web.uploads import Upload, Uploads
from dcmn_plugin.web.wording import KEY_FORMATS, in_page_words

LARGEST_BODY_MB, LARGEST_UPLOAD_MB = 4, 50
MOST_QUESTIONS = 200
RETRY_AFTER_SECONDS = 5
_BODY = "body"
_TOO_LONG = f"a request may hold at most {LARGEST_BODY_MB} MB and {MOST_QUESTIONS} questions"
_TOO_MUCH_TYPED = f"The text is over {LARGEST_BODY_MB} MB. Shorten the passage, and ask again."
_TOO_BIG_A_FILE = f"The upload is over {LARGEST_UPLOAD_MB} MB. Split it into smaller files."
_PAGES = ("ask", "preview", "upload", "progress", "result", "cancel")


def create_app(
    model: LoadedModel,
    trusted_hosts: list[str] | None = None,
    turns: Turns | None = None,
    name: str = "the server's",
) -> Flask:
    """`trusted_hosts` keeps other sites' pages from reaching a local server under names of their own."""
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_FORM_MEMORY_SIZE=None, TRUSTED_HOSTS=trusted_hosts, MODEL_NAME=name)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    turns = turns or Turns(model)
    _add_guards(app)
    _add_asking(app, model, turns)
    _add_auditing(app, Uploads(model, name, turns))

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "ok", "jobs": len(turns.jobs)}

    return app


def largest_body(path: str) -> int:
    """In bytes. The page's form may be larger than we answer, so that what was typed can be handed back."""
    return (LARGEST_UPLOAD_MB if path in ("/", "/preview", "/audit") else LARGEST_BODY_MB) * 2**20


def _home(**values: Any) -> str:
    limits = {"typed": (LARGEST_BODY_MB, _TOO_MUCH_TYPED), "upload": (LARGEST_UPLOAD_MB, _TOO_BIG_A_FILE)}
    absent = dict.fromkeys(
        ("passage", "error", "upload", "upload_error", "is_cancelled", "preview", "columns")
    )
    usual = {
        "form": {},
        "limits": limits,
        "key_formats": KEY_FORMATS,
        "model": current_app.config["MODEL_NAME"],
    }
    return render("home", **absent | usual | values)


def _is_awaited() -> Callable[[], bool]:
    has_left = request.environ.get("waitress.client_disconnected", lambda: False)
    return lambda: not has_left()


def _tied(options: Sequence[str], probabilities: list[float]) -> list[str]:
    """The letters of the options that share the best probability, unless they all have one text."""
    most = max(probabilities)
    best = [index for index, each in enumerate(probabilities) if math.isclose(each, most, abs_tol=1e-6)]
    return list(map(letter, best)) if len({options[index] for index in best}) > 1 else []


def _add_asking(app: Flask, model: LoadedModel, turns: Turns) -> None:
    def answers_to(passage: Passage) -> list[dict[str, Any]]:
        if len(passage.questions) > MOST_QUESTIONS:
            raise RequestEntityTooLarge
        job = turns.admit(_is_awaited())
        try:
            job.measure([passage])
            turns.wait_for_turn(job)
            return list(turns.answers(job, [passage]))
        finally:
            turns.finish(job)

    @app.post("/predict")
    def predict() -> dict[str, Any]:
        passage = parse_passage(parse_json(decode_unicode(request.get_data(), _BODY), _BODY))
        return {"id": passage.id, "answers": answers_to(passage)}

    @app.route("/", methods=["GET", "POST"])
    def ask() -> str:
        if request.method != "POST":
            return _home(is_cancelled="cancelled" in request.args)
        if sum(len(text.encode()) for text in request.form.values()) > LARGEST_BODY_MB * 2**20:
            raise RequestEntityTooLarge
        options = [each.strip() for each in request.form.get("options", "").splitlines() if each.strip()]
        line = {key: request.form.get(key, "") for key in ("passage", "question")}
        if not line["passage"].strip():
            raise InputError("Type or paste a text under Passage.")
        if not options and not has_placeholder(line["question"]):
            raise InputError("give two or more options, one on each line")
        passage = parse_passage({**line, "options": options or None})
        doubts = list(filter(None, [about_equal_options(passage.questions[0])]))
        (answer,) = answers_to(passage)
        if tied := _tied(passage.questions[0].options, answer["probabilities"]):
            answer |= {"index": None, "evidence": []}
        return _home(form=request.form, passage=passage, answers=[answer], doubts=doubts, tied=tied)


def _add_auditing(app: Flask, uploads: Uploads) -> None:
    app.before_request(uploads.forget_old)

    def found(token: str) -> Upload:
        return uploads.find(token) or abort(404, "That audit is no longer here. Upload the file again.")

    def sent() -> tuple[list[FileStorage], dict[str, Any]]:
        """The files, and the reader's settings."""
        if not (files := [file for file in request.files.getlist("file") if file.filename]):
            raise InputError("Choose a file of questions.")
        if (answer_format := request.form.get("answer_format") or None) not in (None, *ANSWER_FORMATS):
            raise InputError(f"answer_format is one of {', '.join(ANSWER_FORMATS)}")
        choices = {"answer_format": answer_format, "repeat_passage": "repeat_passage" in request.form}
        # A name with no letter or digit, such as the page's "-", stands for no column.
        columns: dict[str, Any] = {
            role: name if column_key(name) else None
            for role in ("passage", "question", "answer")
            if (name := request.form.get(f"{role}_column"))
        }
        if options := list(filter(column_key, request.form.getlist("options_column"))):
            columns["options"] = options if len(options) > 1 else options[0]
        return files, choices | {"columns": columns}

    @app.post("/preview")
    def preview() -> Any:
        read = uploads.preview(*sent(), _is_awaited())
        shown = {"upload_error": read.error} if read.error else {"preview": read}
        page = _home(form=request.form, columns=read.columns, taken=read.taken, **shown)
        return page, 400 if read.error else 200

    @app.post("/audit")
    def upload() -> Any:
        return redirect(url_for("progress", token=uploads.start(*sent())), 303)

    @app.get("/audit/<token>/")
    def progress(token: str) -> Any:
        if (upload := found(token)).error:
            return _home(upload_error=upload.error, form=upload.choices), 400
        if upload.files:
            return redirect(url_for("result", token=token, name="report.html"), 303)
        return _home(upload=upload, form=upload.choices), {"Cache-Control": "no-store"}

    @app.get("/audit/<token>/<name>")
    def result(token: str, name: str) -> Any:
        if not (files := found(token).files):
            return redirect(url_for("progress", token=token), 303)
        if name not in files:
            abort(404, "The audit has no such file.")
        return send_file(io.BytesIO(files[name]), as_attachment=name != "report.html", download_name=name)

    @app.post("/audit/<token>/cancel")
    def cancel(token: str) -> Any:
        uploads.cancel(token)
        return redirect(url_for("ask", cancelled=1, _anchor="upload"), 303)


def _add_guards(app: Flask) -> None:
    @app.before_request
    def refuse_large_bodies() -> None:
        request.max_content_length = largest = largest_body(request.path)
        if (request.content_length or 0) > largest:
            raise RequestEntityTooLarge

    @app.before_request
    def refuse_other_sites() -> None:
        """Browsers name the site whose page sent the request. A proxy may have changed the scheme."""
        origin = request.headers.get("Origin")
        if (
            origin is not None
            and origin.partition("://")[2].lower() != urlsplit(request.host_url).netloc.lower()
        ):
            abort(403, "a page of another site may not use this server")

    @app.after_request
    def refuse_frames(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
        return response

    def refuse(reason: str, status: int, form: Any = None) -> tuple[Any, int]:
        if request.endpoint not in _PAGES:
            return {"error": reason}, status
        place = "error" if request.endpoint == "ask" else "upload_error"
        return _home(form=form or {}, **{place: in_page_words(reason)}), status

    def typed() -> Any:
        try:
            return request.form if request.endpoint in _PAGES else None
        except RequestEntityTooLarge:
            return None

    @app.errorhandler(InputError)
    def bad_input(error: InputError) -> tuple[Any, int]:
        return refuse(str(error), 400, typed())

    @app.errorhandler(ServerError)
    def model_failed(error: ServerError) -> tuple[Any, int]:
        return refuse(str(error), 502, typed())

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(error: HTTPException) -> tuple[Any, int]:
        reasons = {"ask": _TOO_MUCH_TYPED, "preview": _TOO_BIG_A_FILE, "upload": _TOO_BIG_A_FILE}
        return refuse(reasons.get(request.endpoint or "", _TOO_LONG), 413, typed())

    @app.errorhandler(Busy)
    @app.errorhandler(Dropped)
    def unavailable(error: Exception) -> tuple[Any, int, dict[str, str]]:
        reason = str(error) or "the server is busy or is stopping; try again in a few seconds"
        return *refuse(reason, 503, typed()), {"Retry-After": str(RETRY_AFTER_SECONDS)}

    @app.errorhandler(HTTPException)
    def other_error(error: HTTPException) -> tuple[Any, int]:
        return refuse(str(error.description), error.code or 500)
