"""The room, and every step of every lesson in it. One server serves all: preparing it takes a minute."""

import re
import urllib.request
import zipfile
from io import BytesIO
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import explorer
from explorer.core import memory
from explorer.teaching.lesson import BUILT_IN
from explorer.ui.drawer import lessons_from
from tests.support.command import COMMAND
from tests.support.screen import serving

pytestmark = [pytest.mark.xdist_group("workshop"), pytest.mark.timeout(600)]  # a busy computer prepares slowly
OWN_LESSON = "# <i>Ours\n## Count\nview: data=three\nclaim: clusters == 99\nask: How many?\nanswer: clusters\n"


@pytest.fixture(scope="module")
def printed():
    return []


@pytest.fixture(scope="module")
def link(browser, printed, three_types_file, tmp_path_factory):
    (own := tmp_path_factory.mktemp("teacher") / "ours.txt").write_text(OWN_LESSON)
    lessons = [word for lesson in (*range(1, 9), own) for word in ("--lesson", lesson)]
    with serving(
        COMMAND, "workshop", three_types_file, "--address", "127.0.0.1", "--port", 0, *lessons, before=printed
    ) as url:
        yield url


def test_each_claim_of_each_lesson_holds_and_a_false_one_is_reported(link, printed):
    assert [line.strip() for line in printed if "Check" in line] == [
        "Check ours.txt, line 4: clusters == 99 is not true here."
    ]
    assert all(step.setups and "ask" in step.texts for lesson in lessons_from(BUILT_IN) for step in lesson.steps)


def said(pattern):
    """An answer that is read off the screen."""

    def read(screen):
        wanted = re.compile(pattern)
        found = screen.page.get_by_text(wanted).locator("visible=true").all_inner_texts()
        return next((match[1] for text in found if (match := wanted.search(text))), "")

    return read


def cell(table, row, column):
    return lambda screen: (screen.column(table, column)[row:] or [""])[0]


def export(screen):
    screen.press("Export")
    screen.press("Write all")
    screen.sees("Download export.zip")
    screen.page.keyboard.press("Escape")


CLUSTERS, TOP_GENE, VERDICT = said(r"^(\d+) clusters$"), cell("Marker genes", 0, 0), said(r"^\d+ and \d+: (.+)")
ANSWERS = {
    1: [CLUSTERS, "It keeps growing", "The types", lambda s: str(s.column("Split tests", 3).count("distinct"))],
    2: [said(r"cell's (\d+) nearest"), said(r"It has (\d+) edges"), "Far above 1", cell("Clusters", -1, 1)],
    3: [cell("Steps", -1, 1), "Yes", cell("Steps", 1, 1), cell("Steps", -1, 3), "It joins the blobs"],
    4: [said(r"Mean silhouette width (\S+);"), "Clearly higher", VERDICT, "They are fairly close"],
    5: [TOP_GENE, TOP_GENE, said(r"^([\d,]+) genes have a Wilcoxon")],
    6: [cell("Yardstick", 0, 2), "The continuum's clusters", VERDICT],
    7: [CLUSTERS, "The types", lambda screen: str(screen.page.get_by_text("Confounded: it shares").count())],
    8: [None, said(r"^Cluster \d+: (\d+) cells"), None, export],
}  # fmt: skip


class Pupil:
    def __init__(self, screen):
        self.screen, self.drawer = screen, screen.page.get_by_role("region", name="Lessons")
        self.status = self.drawer.locator("[role=status]")

    def answer(self, given):
        """The feedback."""
        self.status.evaluate("(status) => status.textContent = ''")
        if self.drawer.get_by_role("radio").count():
            self.drawer.get_by_label(given, exact=True).check()
        elif given is not None:
            self.drawer.get_by_label("Your answer").fill(given)
        self.screen.press("Check")
        return self.screen.until(self.status.text_content)

    def solve(self, step, answer):
        self.screen.sees(re.compile(f"^{re.escape(step.title)}$"))
        self.screen.press("Set up the view")
        self.drawer.get_by_text("Reveal", exact=True).click()
        expect(self.drawer).to_contain_text(step.texts["reveal"][:40])
        if step.solution or answer is export:
            unmet = "|".join(re.escape(own.words) for own in step.first) or "and wait for the result"
            unmet += "|Select some cells"
            given = step.choices[0].words if step.choices else "1" if step.answer else None
            self.screen.until(lambda: re.search(unmet, self.answer(given)), f"{step.title} is solved untried")
            export(self.screen) if answer is export else self.screen.press("Show me")
        read = answer if callable(answer) and answer is not export else lambda _: answer if step.choices else None
        self.screen.until(lambda: re.match("Right|Done", self.answer(read(self.screen))), step.title)
        for wrong in [own.words for own in step.choices if own.words != answer] + ["98765"] * bool(step.answer):
            assert self.answer(wrong).startswith("That is not what your screen shows")


@pytest.mark.parametrize("number", ANSWERS)
def test_every_step_is_set_up_asked_and_marked_by_the_screen(visit, link, number):
    pupil, lesson = Pupil(visit(link)), lessons_from(BUILT_IN)[number - 1]
    pupil.screen.press("Lessons")
    pupil.screen.press(lesson.title)
    for step, answer in zip(lesson.steps, ANSWERS[number], strict=True):
        pupil.solve(step, answer)
        assert not pupil.screen.page.get_by_role("alert").locator("visible=true").count()
        pupil.screen.press("Next lesson" if step is lesson.steps[-1] else "Next")
    assert pupil.screen.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_without_the_secret_nobody_gets_in(link):
    forged = {"Cookie": "user=teacher"}
    for path, headers, form in (
        ("/", {}, None), ("/?data=sample", forged, None), (link[:-1], {}, None), ("/join/", {}, None),
        ("/download/export.zip", forged, None), ("/metadata", {}, None), ("/login", {}, b"username=a&password="),
    ):  # fmt: skip
        with pytest.raises(HTTPError, match="403|405"):
            urllib.request.urlopen(urllib.request.Request(urljoin(link, path), form, headers))


def test_students_keep_their_own_work_and_see_no_path(visit, link, three_types_file, tmp_path):
    ana, heard = visit("about:blank"), []
    ana.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: heard.append(str(frame))))
    ana.page.goto(f"{link}?lesson=ours")
    ana.ready().sees("<i>Ours")
    ana.select(3)
    ana.name("mine")
    ana.press("Open data")
    table = "cell,side\n" + "".join(f"cell-{i},{'xy'[i % 2]}\n" for i in range(300))
    drop = ana.page.get_by_label("Drop a table of the cells")
    for name, content, words in (
        ("a.h5ad", b"x", "only plain text"), ("big.csv", bytes(21 * 2**20), "you can upload 20 MB in all"),
        ("packed.csv", b"\x1f\x8b\x08\0", "and not compressed"),
        ("t.csv", table.encode(), "300 of 300 cells"),
    ):  # fmt: skip
        (tmp_path / name).write_bytes(content)
        drop.set_input_files(tmp_path / name)
        ana.sees(words)
        ana.page.evaluate("untilQuiet()")
    assert not ana.page.get_by_label(re.compile("path", re.IGNORECASE)).count()
    ana.press("Export")
    ana.press("Write all")
    with ana.page.expect_download() as fetched:
        ana.page.get_by_role("link", name="Download export.zip").click()
    archive = zipfile.ZipFile(fetched.value.path())
    assert (pd.read_csv(BytesIO(archive.read("cells.csv")))["name"] == "mine").sum() > 40
    ana.page.reload()
    ana.until(lambda: ana.labels() == ["1", "2", "mine"])
    ana.sees("How many?")
    everything = "".join(
        [*heard, ana.page.content(), *(archive.read(own).decode("latin-1") for own in archive.namelist())]
    )
    for place in (three_types_file.parent, memory.work_folder().parent, Path(explorer.__file__).parents[1]):
        assert f"{place}/" not in everything

    ben = visit(link)
    ben.page.goto(ana.page.url)
    assert ben.ready().labels() == ["1", "2", "3"]
    assert ben.page.request.get(urljoin(link, "/download/export.zip")).status == 404
    assert ben.page.request.get(urljoin(link, "/download/..%2F..%2Fkeys.json")).status == 403
    ben.page.goto(f"{link}?data={three_types_file}")
    ben.sees("There are no data")


def test_a_link_opens_the_same_view_for_another(visit, link):
    teacher = visit(
        f"{link}?data=simulated-nested&lesson=3&step=2&zoom=lineage:lineage+1,lineage:lineage+2,1&resolution=2"
    )
    teacher.settled("Leiden, resolution 2").sees("This is a zoom")
    count = len(teacher.labels())
    teacher.select(1, 2)
    teacher.press("Merge")
    teacher.until(lambda: len(teacher.labels()) == count - 1)
    teacher.select(2)
    teacher.choose("Summary", "Min")
    teacher.sees("The weakest comparison")
    teacher.press("Link")
    pupil = visit(f"{link}?data=simulated-nested&resolution=3&merge=1%2B2").settled("Leiden, resolution 3")
    pupil.sees("Some clusters were merged")
    pupil.page.goto(f"{link}?data=simulated-nested")
    pupil.sees("The link has changed your settings")
    pupil.press("Back to mine")
    pupil.sees("Some clusters were merged")
    pupil.page.goto(teacher.page.get_by_label("The link").input_value())
    pupil.sees("Cutting a tree")
    pupil.until(lambda: pupil.column("Marker genes", 1) == teacher.column("Marker genes", 1))
    pupil.until(lambda: pupil.lit() == teacher.lit())
    assert pupil.column("Clusters", 1) == teacher.column("Clusters", 1) and np.array_equal(pupil.dots(), teacher.dots())
    pupil.until(lambda: "zoom" not in pupil.page.url)
