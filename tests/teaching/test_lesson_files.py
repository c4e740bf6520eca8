import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.errors import Refusal
from explorer.engine.settings import OPTIONS
from explorer.state.scene import WORDS
from explorer.teaching.facts import READINGS, VALUES
from explorer.teaching.lesson import BUILT_IN, parse_lesson, read_lesson
from explorer.teaching.marking import agrees
from explorer.ui.side_panel import place_of

HEAD = "# Title\n\n## Step\nSome\nwords: more.\n\nAnother.\n"


def test_a_lesson_as_a_word_processor_saves_it_reads_like_a_clean_one(tmp_path):
    text = (
        HEAD
        + "View: Neighbours=5 panel=“validate/split test”\nAsk: Which\n\tone?\nchoice: a | method == “ward” | No\n\n"
    )
    (path := tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (step,) = read_lesson(path, place_of).steps
    assert step.text == "Some words: more.\nAnother." and step.texts == {"ask": "Which one?"}
    assert step.setups[0].scene.options == {"neighbors": 5} and place_of(step.setups[0].scene) == (
        "Validate",
        "Split test",
    )
    assert step.choices[0].holds.text == 'method == "ward"' and step.choices[0].feedback == "No"


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        ("view: resolutoin=1", 8, "Did you mean resolution"),
        ("view: resolution=high", 8, "must be a number"),
        ("view: panel=Validate/Split test", 8, "needs quotes"),
        ("view: panel=Silhuette", 8, "Did you mean Silhouette"),
        ("view: panel=Markers show=Minimum", 8, "no choice in Markers"),
        ("view: sweep=method=ward", 8, "varies a number"),
        ('view: colour="type', 8, "quote is not closed"),
        ("view: seed=1\nview: seed=2", 9, "only one view"),
        ("claim: clusters > 1", 8, "view must come before"),
        ("view: seed=1\n\nclaim: clusters = 1", 10, "written =="),
        ("view: seed=1\nclaim: clustres > 1", 9, "Did you mean clusters"),
        ("view: seed=1\nclaim: ari(type) > 1", 9, "in quotes: annotation"),
        ("view: seed=1\nclaim: clusters.__class__", 9, "only facts"),
        ("view: seed=1\nclaim: 9 ** 9 ** 9", 9, "only facts"),
        ("view: seed=1\nclaim: open('x')", 9, "no function"),
        ("ask: What?\nchoice: Yes", 9, "words | formula"),
        ("ask: What\nis it?", 9, "Indent it"),
        ("ask: What?", 3, "needs both"),
        ("  view: resolutoin=1", 8, "Did you mean resolution"),
        ("question: What?", 8, "no key 'question'"),
        ("view: seed=1\n  // why\nclaim: method == 'Leiden'", 10, "must be one of leiden"),
        ("# Again", 8, "one title"),
    ],
)
def test_a_mistake_is_reported_with_its_line(lines, line, words):
    with pytest.raises(Refusal) as refusal:
        parse_lesson(HEAD + lines, "mine.txt", place_of)
    assert str(refusal.value).startswith(f"mine.txt, line {line}: ") and words in str(refusal.value)


@given(st.sampled_from(BUILT_IN), st.floats(0, 1), st.integers(0, 30), st.text(max_size=4))
def test_any_slip_of_the_hand_gives_a_lesson_or_a_line(path, where, lost, typed):
    text = path.read_text(encoding="utf-8")
    cut = int(where * len(text))
    try:
        assert parse_lesson(text[:cut] + typed + text[cut + lost :], "a.txt", place_of).steps
    except Refusal as refusal:
        assert str(refusal).startswith("a.txt, line ")


def test_no_word_hides_another():
    assert not OPTIONS.keys() & {*READINGS, *WORDS, "lesson", "step", "work", "theme"} and not READINGS.keys() & VALUES


@pytest.mark.parametrize(
    ("truth", "right", "wrong"),
    [
        (1403, ["1403", "1,403", "1.403", "1 403"], ["1404", "14.03", "nan", "snan", "many"]),
        (0.1549, ["0.15", "0,15", ".155"], ["0.2", "0.14", "nan"]),
        (-0.062, ["−0.06", "-0.06"], ["0.06"]),
        (152345.3, ["152,345"], ["152"]),
        (0.452, ["45%", "0.45"], ["45"]),
        ("CD79A", ["cd79a"], ["CD79"]),
        (True, ["Yes"], ["no", "1"]),
    ],
)
def test_answers_are_taken_as_people_type_them(truth, right, wrong):
    assert all(agrees(given, truth) for given in right) and not any(agrees(given, truth) for given in wrong)
