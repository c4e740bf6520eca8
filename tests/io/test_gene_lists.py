import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.core.errors import Refusal
from explorer.io.gene_lists import read_gene_lists
from tests.engine.test_stability import stages

PLAIN = {"T cell": (["G1", "G2"], []), "B": (["G3", "G4"], [])}
SIGNED = {"T cell": (["G1", "G2"], ["G3"]), "B": (["G3", "G4"], [])}
LAYOUTS = [
    ([["type", "gene"], ["T cell", "G1"], ["T cell", "G2"], ["B", "G3"], ["B", "G4"]], PLAIN),
    ([["Gene name", "Cell type"], ["G1", "T cell"], ["G2", "T cell"], ["G3", "B"], ["G4", "B"]], PLAIN),
    ([["T cell", "G1"], ["T cell", "G2"], ["B", "G3"], ["B", "G4"]], PLAIN),
    ([["type", "gene"], ["T cell", "G1"], ["", "G2"], ["B", "G3"], ["", "G4"]], PLAIN),
    ([["T cell", "B"], ["G1", "G3"], ["G2", "G4"]], PLAIN),
    ([["T cell", "G1", "G2"], ["B", "G3", "G4"]], PLAIN),
    ([["name", "markers"], ["T cell", "G1+ G2+ G3-"], ["B", "G3 G4"]], SIGNED),
    ([["tissue", "type", "for", "against"], ["x", "T cell", "G1 G2", "G3"], ["x", "B", "G3 G4", ""]], SIGNED),
    (
        [
            ["type", "gene", "sign"],
            ["T cell", "G1", "+"],
            ["T cell", "G2", "+"],
            ["T cell", "G3", "-"],
            ["B", "G3", "+"],
            ["B", "G4", "+"],
        ],
        SIGNED,
    ),
]


@pytest.fixture(scope="module")
def read(three_types, tmp_path_factory):
    data, folder = stages(three_types).data, tmp_path_factory.mktemp("lists")

    def from_text(name, text):
        (folder / name).write_bytes(text.encode())
        found = read_gene_lists(folder / name, data)
        return {own.name: ([g.upper() for g in own.genes], [g.upper() for g in own.absent]) for own in found}

    return from_text


@pytest.mark.parametrize(("rows", "expected"), LAYOUTS)
@given(
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "\ufeff", "My markers\n\n"]),
    st.booleans(),
)
def test_every_layout_gives_the_same_lists(read, rows, expected, separator, end, start, lower):
    text = start + end.join(separator.join(row) for row in rows) + end
    assert read("lists.csv", text.replace("G", "g") if lower else text) == expected


def test_gmt(read):
    assert read("a.GMT", "\ufeffT cell\thttp://x\tG1\tG2\t\r\n\r\nB\t\tG3,1.0\tG4\tG4\nempty\t\n") == PLAIN


@pytest.mark.parametrize(("name", "text"), [("a.csv", "type,gene\nT,CD3D\nB,CD19\n"), ("a.gmt", "T\t\tCD3D\n")])
def test_lists_of_other_genes_are_refused(read, name, text):
    with pytest.raises(Refusal, match="None of its genes is in these data"):
        read(name, text)
