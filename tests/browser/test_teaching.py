"""Teaching without a room."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from explorer.engine.jobs import shared_engine
from explorer.engine.pipeline import Pipeline
from explorer.engine.reading import reading
from explorer.engine.settings import Settings


def test_a_clicked_cell_shows_its_neighbours_and_a_teacher_drops_a_lesson(planted, three_types, tmp_path):
    dots = planted.dots()
    planted.press("Graph")
    planted.page.mouse.click(*planted.place("map", *dots[dots[:, 0].argmax()]))
    planted.sees("This cell's 16 nearest are ringed")
    data = shared_engine().get(reading({"data": three_types}))
    pipeline = Pipeline(data, Settings.of(data, qc=False))
    pcs, xy = shared_engine().get(pipeline.components).scores, shared_engine().get(pipeline.positions).xy
    nearest = NearestNeighbors(n_neighbors=17).fit(pcs).kneighbors(pcs[[xy[:, 0].argmax()]])[1][0]
    assert np.corrcoef(planted.data("sketch marks", "y"), xy[nearest, 1])[0, 1] > 0.9999

    planted.press("Lessons")
    lesson, drop = tmp_path / "mine.txt", planted.page.get_by_label("Drop a lesson of your own")
    lesson.write_text("# Mine\n## One\n<b>Look.\n\nveiw: resolution=1\n")
    drop.set_input_files(lesson)
    planted.sees("mine.txt, line 5: There is no key 'veiw'. Did you mean view?")
    lesson.write_text("# Mine\n## One\n<b>Look.\n\nview: data=simulated-rare gene=CD3D\n")
    drop.set_input_files(lesson)
    planted.sees("<b>Look.")
    planted.press("Set up the view")
    planted.sees("mine.txt, line 5: There is no gene CD3D")
    planted.press("Open data")
    planted.choose("Data at hand", "Simulated continuum")
    planted.sees("Simulated continuum · ")
    planted.page.reload()
    planted.sees("<b>Look.")
    planted.sees("Simulated continuum · ")
