import pytest

from tests.formats.documents.test_document_kinds import build_pdf
from tests.formats.documents.test_documents import write_and_read

BODIES = ["They chose Nora", "Velde, who took clopi-", "dogrel in 1901.", "It rained.", "The end."]


def read_pages(tmp_path, pages, matrix="1 0 0 1 60 {}"):
    """Each page is a list of (height, text), in drawing order."""
    streams = (
        " ".join(f"{matrix.format(height)} Tm ({text}) Tj" for height, text in lines)
        for lines in pages
    )
    return write_and_read(tmp_path, build_pdf(*streams), "a.pdf")[0].text


@pytest.mark.parametrize(
    "build_page",
    [
        lambda number, body: [(800, "Report"), (700, body), (30, f"Halden - Page {number} of 5")],
        lambda number, body: [(30, f"{number + 210}"), (800, "Report 2024"), (700, body)],
        lambda number, body: [
            (700, body),
            (800, f"{number} Velde" if number % 2 else f"Press {number}"),
        ],
        lambda number, body: [(700, body), (30, ["i", "ii", "iii", "iv", "v", "vi"][number - 1])],
    ],
    ids=["header and footer", "drawn first", "alternating", "roman"],
)
@pytest.mark.parametrize("matrix", ["1 0 0 1 60 {}", "0 -1 1 0 {} 500"], ids=["upright", "rotated"])
def test_running_lines_are_removed_and_pages_are_joined(tmp_path, build_page, matrix):
    pages = [build_page(number, body) for number, body in enumerate([*BODIES, "Index"], start=1)]
    assert read_pages(tmp_path, pages, matrix) == (
        "They chose Nora\nVelde, who took clopidogrel in 1901.\nIt rained.\nThe end.\nIndex"
    )


@pytest.mark.parametrize(
    "pages",
    [
        [[(800, "Report"), (700, "One page.")]],
        [[(800, f"Ada was born in {year}."), (700, f"Text {year}")] for year in (1815, 1920, 1877)],
        [[(800, "Same page.")]] * 3,
        [[(800, name), (700, "Lives in Oslo"), (600, f"{name} left.")] for name in "ABC"],
        [[(500, "Acme"), (400, "Cover")], [(800, "Acme"), (700, "Body")]],
    ],
    ids=["single page", "other numbers", "identical", "inner line", "other height"],
)
def test_content_is_kept(tmp_path, pages):
    assert read_pages(tmp_path, pages) == "\n".join(text for lines in pages for _, text in lines)
