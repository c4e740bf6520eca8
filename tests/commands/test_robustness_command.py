import json

import pandas as pd
import pytest

import explorer
from tests.commands.test_sweep import invoke


def test_by_default_the_graph_is_held_against_a_random_one(three_types_file, tmp_path):
    assert (
        invoke("robustness", three_types_file, "--out", tmp_path, "--no-qc", "--measure", "split.join").exit_code == 0
    )
    curves, summary = pd.read_csv(tmp_path / "curves.csv"), json.loads((tmp_path / "summary.json").read_text())
    assert list(curves) == ["curve", "level", "replicate", "distance"] and len(curves) == 2 * 13 * 10
    assert not curves.query("level == 0")["distance"].any() and curves["distance"].between(0, 1).all()
    assert (
        curves.query("curve == 'observed' and level < 0.2")["distance"].mean() < 0.01
        and summary["curves"][0]["clusters"] == 3
    )
    assert [(own["curve"], own["rank"]) for own in summary["curves"]] == [("observed", 1), ("random", 2)]


def test_rivals_follow_one_flag_and_change_no_other_curve(three_types_file, tmp_path):
    rivals = "louvain", "leiden:resolution=3,neighbors=8", "spectral", "twin"
    assert (
        invoke("robustness", "--against", *rivals, three_types_file, "--out", tmp_path, "--unweighted").exit_code == 0
    )
    curves, summary = pd.read_csv(tmp_path / "curves.csv"), json.loads((tmp_path / "summary.json").read_text())
    named = {own["curve"]: own for own in summary["curves"]}
    assert list(named) == ["leiden", "louvain", "leiden resolution=3 neighbors=8", "spectral", "twin"]
    assert named["leiden resolution=3 neighbors=8"]["rank"] > 3 and named["spectral"]["clusters"] == 3
    alone = explorer.robustness(three_types_file, "twin", weighted=False, resolution=3, neighbors=8, cache=False).curves
    assert curves["distance"][260:390].tolist() == pytest.approx(alone["distance"][:130].tolist(), 1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "kmeans"}, "k-means does not use"),
        ({"against": "lovain"}, "nothing called 'lovain'"),
        ({"against": "leiden:resolution="}, "needs a value"),
        ({"measure": "x"}, "must be one of"),
        ({"reuse_labels": "type"}, "cannot be made again"),
    ],
)
def test_refusals(three_types, options, message):
    with pytest.raises(explorer.Refusal, match=message):
        explorer.robustness(three_types, **options)
