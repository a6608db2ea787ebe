"""Correcting dates, and deciding on the end of a KB triple, in the browser."""

from playwright.sync_api import expect

from tests.helpers import append_text, format_json_lines, query_rows
from tests.review.conftest import serve_workspace
from tests.review.driving import click_button, expect_message, open_fact, wait_until_ready
from tests.temporal.news import make_newsroom

DATES = "SELECT valid_from, valid_to, ended, end_proposed FROM facts WHERE tail = ?"


def test_corrected_dates_persist_across_runs(tabs, tmp_path):
    news = make_newsroom(tmp_path)
    news.run()
    with serve_workspace(news) as server:
        page = tabs.new_page()
        page.goto(server.url)
        wait_until_ready(page)
        expect(page.locator(".detail")).to_contain_text("The KB holds this as current")
        page.keyboard.press("r")
        expect_message(page, "End rejected: Ember")
        open_fact(page, server.url, "acme led_by bob")
        expect(page.locator(".time")).to_contain_text("salary: 2,000,000 USD")
        page.keyboard.press("t")
        page.get_by_label("Until").fill("soon")
        expect(page.locator("dialog")).to_contain_text("'soon' is no date")
        page.get_by_label("Until").fill("May 2019")
        expect(page.locator("dialog")).to_contain_text("from 2015-09-08, until 2019-05")
        click_button(page, "Accept with these dates")
        expect(page.locator(".time")).to_contain_text("until 2019-05 reviewed")
        assert (
            news.fetch_rows("SELECT tail FROM facts_as_of('2020-01-01') WHERE head = 'Acme'") == []
        )
        wait_until_ready(page)
        page.keyboard.press("u")
        expect(page.locator(".time")).not_to_contain_text("2019-05")
    assert news.list_exported() == []
    news.run()
    assert query_rows(news, DATES, "Hal") == [("2012-05", None, False, False)]
    text = "Ember ousted its chief executive, Hal, yesterday."
    append_text(
        tmp_path / "corpus/news.jsonl", format_json_lines({"date": "2999-01-02", "text": text})
    )
    news.run()
    assert query_rows(news, DATES, "Hal") == [("2012-05", "2999-01-01", True, True)]
