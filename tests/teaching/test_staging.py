import pytest
from panel.pane import Bokeh

from explorer.engine.cache import Cache
from explorer.engine.jobs import Engine
from explorer.engine.offers import offers
from explorer.state import saver
from explorer.state.scene import Scene, capture
from explorer.state.staging import LINK
from explorer.ui.data.panel import DataPanel
from explorer.ui.parts import Text
from explorer.ui.workshop.rehearsal import rehearsal


@pytest.fixture
def stage(three_types_file):
    with rehearsal(Engine(Cache(None)), offers([[three_types_file]])) as own:
        yield own


def test_a_scene_leaves_each_page_of_data_its_pictures(stage):
    for page in list(DataPanel.pages)[1:]:
        stage.show(Scene({"data": "three", "panel": f"data/{page}"}), "Test")
        heading, _, *pictures, _ = stage.parts._side._tabs["Data"].open_page.body.objects
        assert isinstance(heading, Text) and pictures and all(own.select(Bokeh) for own in pictures)


def test_own_merges_of_these_clusters_are_told_and_those_of_others_do_not_matter(stage):
    session, four = stage.session, {"clusters": 4}
    stage.show(Scene({"data": "three", "merge": "1+2"}, four), "Test")
    stage.show(Scene({"merge": "2+3", "select": "2"}), "Test")
    assert capture(session).words == {"data": "three", "merge": "2+3", "select": "2"} and session.notice is None
    stage.show(Scene({"merge": "3+4", "select": "2"}, four), "Test")
    assert "You have merged" in session.notice.text and session.selection is None


def test_a_link_names_no_cells_and_keeps_a_copy_of_the_settings_that_its_zoom_replaces(stage):
    session, own = stage.session, {"resolution": 0.8}
    stage.show(Scene({"data": "three"}, own), "Test")
    stage.show(Scene({"zoom": "1", "select": "1", "name": "theirs"}, own), LINK)
    saver.writer.submit(int).result()
    assert len(session.work.names) == 1 and len(session.seat.shelf.projects()) == 2
    session.notice.choices["Back to mine"]()
    assert session.work.at == "All cells" and session.options == own
