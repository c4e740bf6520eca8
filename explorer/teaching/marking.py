"""A student's answer, held against their own screen."""

import re
from contextlib import suppress
from typing import Any

from explorer.core.errors import Refusal
from explorer.state.session import Session
from explorer.state.staging import has_open
from explorer.teaching.lesson import Step


def mark(step: Step, session: Session, given: str) -> tuple[bool, str]:
    """Whether it is right, and the feedback."""
    try:
        view = step.setups[0].scene.word("data") if step.setups else ""
        if not has_open(session, view):
            return False, "Other data are open. Press Set up the view first."
        if not (step.solution or step.first) and not _is_as_set_up(step, session):
            return False, "The question is about this step's settings. Press Set up the view first."
        for condition in step.first:
            if not condition.holds.value(session):
                return False, f"Not yet. {condition.words}"
        if step.answer:
            if not given.strip():
                return False, "Type your answer first."
            right, feedback = agrees(given.strip(), step.answer.value(session)), ""
        elif choice := next((own for own in step.choices if own.words == given), None):
            right, feedback = bool(choice.holds.value(session)), choice.feedback
        else:
            right, feedback = not step.choices, ""
    except Refusal as refusal:
        return False, str(refusal)
    if right:
        return True, "Right: that is what your screen shows." if given else "Done."
    return False, f"That is not what your screen shows. {feedback or step.texts.get('hint', '')}".strip()


def _is_as_set_up(step: Step, session: Session) -> bool:
    """For a step with nothing to solve, whose reveal speaks of its own view."""
    return not step.setups or step.setups[0].scene.options.items() <= session.options.items()


def agrees(given: str, truth: Any) -> bool:
    """A count must be exact, and a measure right to the digits that the screen shows."""
    if isinstance(truth, bool):
        return given.casefold() in (("yes", "true") if truth else ("no", "false"))
    if isinstance(truth, str):
        return given.casefold() == truth.casefold()
    text = given.replace("−", "-").replace(" ", "")
    unit = 0.01 if text.endswith("%") and not isinstance(truth, int) else 1
    near = 0 if isinstance(truth, int) else max(0.0051, 0.005 * abs(truth))
    for reading in (re.sub(r"[.,](?=\d{3}\b)", "", text), text.replace(",", ".")):  # a mark may divide thousands
        with suppress(ValueError):
            if abs(unit * float(reading.removesuffix("%")) - truth) <= near:
                return True
    return False
