import pytest

from strongroom_core.base.documents.anchors import locate
from strongroom_core.base.documents.passage import Passage

TEXT = "Output rose.\n\n[Figure]\n\n[Figure: Pump curve]\n\n[Figure: Figure 2. Seals]\n\nIt fell."


@pytest.mark.parametrize(
    ("cited", "is_exact"),
    [
        ("Output rose.\nPump curve\nFigure 2. Seals\nIt fell.", True),
        ("Output rose.\n\nFigure 2. Seals\n\nIt fell.", True),
        ("Output rose. It fell.", True),
        ("Output rose. It rose.", False),
    ],
)
def test_a_citation_from_before_figures_were_marked_still_holds(cited, is_exact):
    found = locate(Passage("a.pdf", "A", "", 1, cited, 0, len(cited), "d"), TEXT)
    assert (found == (0, len(TEXT), True)) == is_exact
