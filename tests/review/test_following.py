"""The page stays on the fact that the person expects, and shows what became of verdicts."""

import duckdb
from playwright.sync_api import expect

from tests.helpers import append_text, format_json_lines
from tests.review.conftest import serve_workspace
from tests.review.driving import (
    click_button,
    expect_message,
    open_fact,
    pick_entity,
    press_key,
    query_queue,
    read_review_log,
    wait_until_ready,
)

FOUNDED = "relation = 'founded'"
PHONE_VIEWPORT = {"width": 400, "height": 700}


def test_a_correction_warns_keeps_the_reason_is_undone_and_may_name_a_new_entity(
    curated, url, page
):
    open_fact(page, url, "bold founded intel")
    fact_id, dialog = page.locator(".detail").get_attribute("data-fact"), page.get_by_role("dialog")
    page.keyboard.type("nthe wrong firm\nc")
    pick_entity(dialog, "Tail", "chicago", "chicago")
    expect(dialog).to_contain_text("The types do not fit: Chicago is of the type city")
    pick_entity(dialog, "Tail", "google", "google")
    click_button(dialog, "Save the correction")
    expect_message(page, "Accepted: <b>Bold</b> · founded · Google")
    accepted, rejected = read_review_log(curated)
    assert rejected == (fact_id, "rejected", "the wrong firm")
    assert accepted[2].startswith("Corrects")

    press_key(page, "u", None)
    expect_message(page, "Undone")
    expect(page.locator(".active-verdict")).to_have_count(0)

    press_key(page, "c", fact_id)
    dialog.get_by_label("Tail", exact=True).fill("Intel  Labs")
    click_button(dialog, "New entity “Intel Labs”")
    click_button(dialog, "Save the correction")
    expect_message(page, "Accepted: <b>Bold</b> · founded · Intel Labs")


def test_a_filter_chosen_with_the_mouse_releases_the_keyboard(curated, url, page):
    page.goto(f"{url}#queue?relation=founded")
    wait_until_ready(page)
    relation = page.get_by_label("Relation")
    relation.dispatch_event("pointerdown")
    relation.focus()
    relation.select_option("wrote")
    fact_id = query_queue(curated, "relation = 'wrote'")[0]
    press_key(page, "a", fact_id)
    expect_message(page, "Accepted")
    assert read_review_log(curated) == [(fact_id, "accepted", "")]


def test_undo_under_a_changed_filter_shows_the_undone_fact(curated, url, page):
    first, second, *_ = query_queue(curated, FOUNDED)
    page.goto(f"{url}#queue?relation=founded")
    press_key(page, "a", first)
    wait_until_ready(page, second)
    (relation := page.get_by_label("Relation")).select_option("wrote")
    relation.blur()
    press_key(page, "u", query_queue(curated, "relation = 'wrote'")[0])
    press_key(page, "r", first)
    expect_message(page, "Rejected")


def test_reload_shows_a_fact_that_was_just_decided(curated, url, page):
    first = query_queue(curated, FOUNDED)[0]
    page.goto(f"{url}#queue?relation=founded")
    press_key(page, "r", first)
    expect_message(page, "Rejected")
    page.goto("about:blank")
    page.goto(f"{url}#queue?relation=founded&at={first}")
    wait_until_ready(page, first)
    expect(page.locator(".active-verdict")).to_contain_text("Rejected")


def test_selection_persists_after_opening_a_document(curated, url, page):
    first = query_queue(curated, FOUNDED)[0]
    page.goto(f"{url}#queue?relation=founded")
    press_key(page, "x", first)
    page.keyboard.press("d")
    expect(page.locator(".text")).to_be_visible()
    page.go_back()
    wait_until_ready(page, first)
    expect(page.locator(".list input").first).to_be_checked()


def test_the_queue_loads_when_the_server_is_back(curated, tabs):
    page, first = tabs.new_page(), query_queue(curated, FOUNDED)[0]
    with serve_workspace(curated) as server:
        page.goto(f"{server.url}#queue?relation=founded")
        press_key(page, "d", first)
        expect(page.locator(".text")).to_be_visible()
    page.go_back()
    expect(page.locator("body")).to_contain_text("does not answer")
    with serve_workspace(curated):
        wait_until_ready(page, first)
        page.close()


def test_the_buttons_of_a_long_name_are_in_view_on_a_phone(curated, tabs):
    name = "Wolfeschlegelsteinhausenbergerdorff"
    with duckdb.connect(curated.path / "facts.duckdb") as published:
        published.execute("UPDATE entities SET name = ? WHERE name = 'Zed Pike'", [name])
    with serve_workspace(curated) as server, tabs.new_page() as page:
        page.set_viewport_size(PHONE_VIEWPORT)
        page.goto(f"{server.url}#new-entities")
        box = page.locator("tr", has_text=name).get_by_role("button", name="Reject").bounding_box()
    assert box["x"] + box["width"] <= PHONE_VIEWPORT["width"]


def test_a_new_entity_is_accepted(url, page):
    page.goto(f"{url}#new-entities")
    click_button(page.locator("tr", has_text="Zed Pike"), "Accept")
    expect(page.locator(".card").last).to_contain_text("Accepted as Zed Pike")


def test_held_verdicts_are_listed_and_reopened(curated, url, page):
    line = {"head_id": "as", "relation": "married_to", "tail_id": "as", "verdict": "accepted"}
    append_text(curated.path / "reviews.jsonl", format_json_lines(line))
    page.goto(f"{url}#new-entities")
    page.get_by_role("link", name="See them").click()
    expect(page.locator("main")).to_contain_text("its head and its tail are one entity")
    click_button(page, "Reopen")
    expect(page.locator("main")).to_contain_text("Verdicts (0)")
