"""Deciding on proposed ends from the queue's selection."""

from tests.helpers import append_text, query_rows
from tests.review.conftest import serve_workspace
from tests.review.driving import click_button, expect_message, wait_until_ready
from tests.temporal.news import make_newsroom

PERIODS = (
    "SELECT p.valid_from, p.valid_to FROM fact_periods AS p JOIN facts USING (fact_id) "
    "WHERE tail = 'Hal' ORDER BY ALL"
)


def test_rejecting_an_end_in_bulk_keeps_the_earlier_periods(tabs, tmp_path):
    workspace = make_newsroom(tmp_path)
    append_text(tmp_path / "kb/triples.csv", "ember,led_by,hal,2001,2003\n")
    workspace.run()
    assert query_rows(workspace, PERIODS) == [("2001", "2003"), ("2012-05", "2020-05")]
    with serve_workspace(workspace) as server:
        page = tabs.new_page()
        page.goto(server.url)
        wait_until_ready(page)
        page.get_by_label("Select Ember").check()
        click_button(page, "Reject 1")
        click_button(page, "Reject 1 fact")
        expect_message(page, "End rejected: Ember")
        page.close()
    workspace.run()
    assert query_rows(workspace, PERIODS) == [("2001", "2003"), ("2012-05", None)]
