"""Faults that a model's probabilities show. docs/audit.md has these thresholds' measured rates."""

from dcmn_plugin.audit.findings import Case, Finding, option_named, per_cent, rule
from dcmn_plugin.audit.readings import Answer
from dcmn_plugin.audit.scores import can_be_judged, fault_score, runner_up, wrong_key_score
from dcmn_plugin.audit.wording import others_than, pooled
from dcmn_plugin.data.records import letter
from dcmn_plugin.encoding.layouts.option_order import DOES_NOT_SAY

WRONG_KEY, LIKELY_FAULT, UNSAID = 0.915, 0.25, 0.75
SECOND_ANSWER, CLOSE_DISTRACTOR = 0.8, 0.65
SURE_WITHOUT_PASSAGE = 0.97

# A question gets only one of these, since they would repeat each other.
DOUBTS = {"wrong_key", "not_in_passage", "second_answer", "doubtful_key", "disputed_key", "close_distractor"}


def _strongest_doubt(case: Case) -> str | None:
    passage, question, reading = case.passage, case.question, case.reading
    # A model that could not read the whole question has nothing to say about it.
    if not reading.is_whole:
        return None
    if (score := wrong_key_score(question, reading)) is None:
        return "not_in_passage" if reading.unsaid >= UNSAID else None
    if not can_be_judged(passage, question, reading):
        return "disputed_key" if score > 0.5 else None
    if score >= WRONG_KEY:
        return "wrong_key"
    second, strength = runner_up(question, reading) if reading.second else (None, 0.0)
    is_doubtful = score > 0.5 and (fault_score(passage, question, reading) or 0) >= LIKELY_FAULT
    # Where the passage does not say, any option looks as good as the key.
    if reading.unsaid >= (0.5 if is_doubtful or strength >= SECOND_ANSWER else UNSAID):
        return "not_in_passage"
    if strength >= SECOND_ANSWER:
        return "second_answer"
    if score > 0.5:
        return "doubtful_key" if is_doubtful else "disputed_key"
    return "close_distractor" if strength >= CLOSE_DISTRACTOR and second != question.answer else None


def _preference(case: Case, advice: str) -> Finding:
    question, answer, key = case.question, case.reading.answer, case.question.answer or 0
    probabilities, first = pooled(question, answer["probabilities"]), answer["index"]
    return Finding(
        f"The key is {option_named(question, key)}, but the model gives it {per_cent(probabilities[key])} "
        f"and gives {option_named(question, first)} {per_cent(probabilities[first])}. {advice}",
        _best_sentence(answer),
    )


@rule("error", 0.9, "Key looks wrong")
def wrong_key(case: Case) -> Finding | None:
    if _strongest_doubt(case) != "wrong_key":
        return None
    return _preference(case, f"Check whether the key should be {letter(case.reading.answer['index'])}.")


@rule("warning", 0.9, "Passage does not say")
def not_in_passage(case: Case) -> str | None:
    if _strongest_doubt(case) != "not_in_passage":
        return None
    return (
        f"Offered \u201c{DOES_NOT_SAY}\u201d, the model gives that {per_cent(case.reading.unsaid)}. "
        "Find the sentence that answers the question; if there is none, add it or ask something else."
    )


@rule("warning", 0.9, "Key is in doubt")
def doubtful_key(case: Case) -> Finding | None:
    if _strongest_doubt(case) != "doubtful_key":
        return None
    return _preference(case, "Check that the passage supports the key, and rules the other out.")


@rule("advice", 0.9, "Model leans another way")
def disputed_key(case: Case) -> Finding | None:
    if _strongest_doubt(case) != "disputed_key":
        return None
    if (share := case.reading.answer["passage_read"]) < 1:
        return _preference(
            case, f"It read only {per_cent(share)} of the passage, so the key may rest on the rest."
        )
    if not can_be_judged(case.passage, case.question, case.reading):
        return _preference(
            case, "The question needs knowledge that no passage gives, and the model may lack it."
        )
    return _preference(case, "The question may only be hard; read it once more.")


@rule("warning", 0.9, "Second defensible option")
def second_answer(case: Case) -> Finding | None:
    question, reading, key = case.question, case.reading, case.question.answer or 0
    if _strongest_doubt(case) != "second_answer" or reading.second is None:
        return None
    second = runner_up(question, reading).option
    rival, shown = (reading.answer["index"], reading.answer) if second == key else (second, reading.second)
    return Finding(
        f"{option_named(question, rival)} may be right as well as the key, {option_named(question, key)}. "
        f"Reword {letter(rival)} or the question, so that only one option can be defended.",
        _best_sentence(shown),
    )


@rule("advice", 0.9, "Distractor comes close")
def close_distractor(case: Case) -> Finding | None:
    if _strongest_doubt(case) != "close_distractor" or case.reading.second is None:
        return None
    second = runner_up(case.question, case.reading).option
    return Finding(
        f"The model agrees with the key, but finds support for {option_named(case.question, second)} too. "
        f"Check that the passage rules {letter(second)} out.",
        _best_sentence(case.reading.second),
    )


@rule("advice", 0.5, "Needs no passage")
def answerable_without_passage(case: Case) -> str | None:
    question, reading, key = case.question, case.reading, case.question.answer
    if key is None or reading.blind is None or not reading.is_whole or not others_than(question, key):
        return None
    if (probability := pooled(question, reading.blind)[key]) < SURE_WITHOUT_PASSAGE:
        return None
    return (
        f"With the passage removed, the model still gives the key {per_cent(probability)}. Ask about "
        "something that only the passage tells, or make the distractors as plausible as the key."
    )


def _best_sentence(answer: Answer) -> str:
    return answer["evidence"][0]["text"] if answer["evidence"] else ""
