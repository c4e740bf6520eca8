"""A lesson, and the plain text that it is written in."""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from explorer.core.errors import Refusal
from explorer.engine.offers import key_of
from explorer.io.failures import blamed_on
from explorer.resources import ASSETS
from explorer.state.scene import Scene, perhaps
from explorer.teaching.facts import Formula

BUILT_IN = sorted((ASSETS / "lessons").glob("*.txt"))
_LONGEST = 2**18  # bytes
_TEXTS = "try", "ask", "hint", "reveal"
_KEYS = (*_TEXTS, "view", "solution", "also", "claim", "first", "answer", "choice")
_MEANT = (*_KEYS, "question", "setup")  # in the prose, a word like these before a colon is a mistake
Check = Callable[[Scene], object]  # refuses what the screen cannot show


@dataclass
class Setup:
    scene: Scene
    line: int
    claims: list[Formula] = field(default_factory=list)  # what the lesson says is true there


@dataclass(frozen=True)
class Condition:
    words: str
    holds: Formula
    feedback: str = ""


@dataclass
class Step:
    title: str
    line: int
    text: str = ""
    texts: dict[str, str] = field(default_factory=dict)
    setups: list[Setup] = field(default_factory=list)  # the view comes first
    solution: Setup | None = None
    first: list[Condition] = field(default_factory=list)
    choices: list[Condition] = field(default_factory=list)
    answer: Formula | None = None


@dataclass
class Lesson:
    file: str
    title: str = ""
    steps: list[Step] = field(default_factory=list)

    @property
    def key(self) -> str:
        return key_of(Path(self.file).stem)

    def place(self, line: int) -> str:
        return f"{self.file}, line {line}"


def by_number(number: str, names: Iterable[str]) -> str | None:
    """A lesson may be called by the number that its file's name begins with."""
    return next((name for name in names if name.startswith(f"{number}-")), None)


def read_lesson(path: Path, check: Check) -> Lesson:
    with blamed_on(path):
        if path.stat().st_size > _LONGEST:
            raise Refusal(f"A lesson is a text of up to {_LONGEST // 1024} kB.")
        text = path.read_text(encoding="utf-8-sig")
    return parse_lesson(text, path.name, check)


def parse_lesson(text: str, file: str, check: Check) -> Lesson:
    lesson, line = Lesson(file), 1
    try:
        for line, entry in _entries(text):
            _add(lesson, line, entry, check)
        if not lesson.steps:
            raise Refusal("A lesson needs a title (# Title) and at least one step (## Title).")
        for step in lesson.steps:
            line = step.line
            _check_whole(step)
    except Refusal as refusal:
        raise Refusal(f"{lesson.place(line)}: {refusal}") from refusal
    return lesson


def _entries(text: str) -> list[tuple[int, str]]:
    """With their line numbers. An indented line carries on the one above, and // begins a line of comment."""
    entries: list[tuple[int, str]] = []
    for number, line in enumerate(text.split("\n"), 1):
        words = line.strip()
        begins = words.startswith("#") or words.partition(":")[0].lower() in _KEYS
        if words.startswith("//"):
            continue
        if line[:1].isspace() and words and not begins and entries and entries[-1][1][:1] not in ("", "#"):
            entries[-1] = entries[-1][0], f"{entries[-1][1]} {words}"
        else:
            entries.append((number, words))
    return entries


def _add(lesson: Lesson, line: int, entry: str, check: Check) -> None:
    step, keyed = lesson.steps[-1] if lesson.steps else None, re.fullmatch(r"([A-Za-z]+) ?:\s*(.*)", entry)
    if heading := re.fullmatch(r"(##?)\s*([^#\s].*)", entry):
        if (heading[1] == "#") == bool(lesson.title):
            raise Refusal("A lesson has one title (# Title), and then its steps (## Title).")
        lesson.title = lesson.title or heading[2]
        lesson.steps += [Step(heading[2], line)] * (heading[1] == "##")
    elif step is None:
        if entry:
            raise Refusal("Text belongs to a step. Begin with # Title, and then ## Title.")
    elif keyed and (step.texts or step.setups or get_close_matches(keyed[1].lower(), _MEANT, cutoff=0.75)):
        _add_keyed(step, line, keyed[1].lower(), keyed[2], check)
    elif entry and (step.texts or step.setups):
        raise Refusal("This line has no key. Indent it if it carries on the line above.")
    else:
        step.text = f"{step.text} {entry}".replace("\n ", "\n") if entry else step.text.rstrip() + "\n"


def _add_keyed(step: Step, line: int, key: str, value: str, check: Check) -> None:
    if key not in _KEYS:
        raise Refusal(f"There is no key {key!r}.{perhaps(key, _KEYS)}")
    if not value:
        raise Refusal(f"Nothing follows {key}.")
    if key in step.texts or {"view": step.setups, "solution": step.solution, "answer": step.answer}.get(key):
        raise Refusal(f"A step has only one {key}.")
    if key in ("solution", "also", "claim") and not step.setups:
        raise Refusal(f"The view must come before {key}.")
    if key in _TEXTS:
        step.texts[key] = value
        return
    value = value.translate(str.maketrans("“”‘’", "\"\"''"))  # as word processors write them
    if key in ("view", "solution", "also"):
        check(scene := (step.setups[0].scene if step.setups else Scene()) | _scene(value))
        step.setups.append(Setup(scene, line))
        step.solution = step.setups[-1] if key == "solution" else step.solution
    elif key == "claim":
        step.setups[-1].claims.append(Formula(value, line))
    elif key == "answer":
        step.answer = Formula(value, line)
    else:
        words, formula, *feedback = [*map(str.strip, value.split("|")), ""]
        if not (words and formula):
            raise Refusal(f"Write {key}: words | formula" + " | feedback" * (key == "choice"))
        condition = Condition(words, Formula(formula, line), "".join(feedback))
        (step.first if key == "first" else step.choices).append(condition)


def _scene(text: str) -> Scene:
    try:
        words = [word.partition("=") for word in shlex.split(text)]
    except ValueError as error:
        raise Refusal("A quote is not closed.") from error
    if bare := [key for key, sign, _ in words if not (sign and key)]:
        raise Refusal(f'{bare[0]!r} is not key=value. A value with spaces needs quotes: panel="Validate/Split test".')
    return Scene.of((key, value) for key, _, value in words)


def _check_whole(step: Step) -> None:
    step.text = step.text.strip()
    if step.answer and step.choices:
        raise Refusal("This step has both an answer and choices. Keep one of them.")
    if ("ask" in step.texts) != bool(step.answer or step.choices or step.first):
        raise Refusal("A question needs both ask and one of answer, choice or first.")
    if len({choice.words for choice in step.choices}) < len(step.choices):
        raise Refusal("Two choices of this step have the same words.")
