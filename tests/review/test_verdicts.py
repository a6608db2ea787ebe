"""A verdict lands only on the fact that the person saw, and is never lost unseen."""

from playwright.sync_api import expect

from tests.review.driving import (
    click_button,
    expect_message,
    intercept_request,
    list_logged_triples,
    open_fact,
    pick_entity,
    press_key,
    query_queue,
    read_review_log,
    wait_until_ready,
)

# Presses the key in the very task in which the next fact is drawn.
PRESS_ON_ARRIVAL = """new MutationObserver((_, observer) => {
    observer.disconnect();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
}).observe(document.querySelector(".detail"), { attributeFilter: ["data-fact"] })"""
FOUNDED = "relation = 'founded'"  # It may have many values, so no verdict on it is questioned.


def test_typing_in_a_filter_judges_nothing(curated, url, page):
    page.goto(url)
    wait_until_ready(page)
    page.get_by_label("Relation").focus()
    page.keyboard.press("m")
    wait_until_ready(page, query_queue(curated, "relation = 'married_to'")[0])
    page.keyboard.type("arried")
    expect(page.get_by_label("Relation")).to_be_focused()

    # The button is pressed while the filter's facts are on their way, and released on one of them.
    arrived = intercept_request(page, "**/api/queue?*name=Kafka*")
    page.get_by_label("Relation").select_option("")
    page.get_by_label("Entity", exact=True).fill("Kafka")
    route = arrived()
    page.locator(".actions .accept").hover()
    page.mouse.down()
    route.continue_()
    wait_until_ready(page, query_queue(curated, "'franz-kafka' IN (head_id, tail_id)")[0])
    page.mouse.up()
    expect(page.locator(".hint")).to_contain_text("Ignored")
    assert read_review_log(curated) == []


def test_one_input_event_records_one_verdict(curated, url, page):
    facts = query_queue(curated, FOUNDED)
    page.goto(f"{url}#queue?relation=founded")
    wait_until_ready(page, facts[0])
    page.locator(".actions .accept").click()
    # Even a slow double click, and Enter after it.
    wait_until_ready(page, facts[1])
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("Enter")
    # Keys that are held down.
    page.locator(".actions .reject").focus()
    page.keyboard.down("Enter")
    wait_until_ready(page, facts[2])
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.down("a")
    wait_until_ready(page, facts[3])
    page.keyboard.down("a")
    page.keyboard.up("a")
    page.evaluate(PRESS_ON_ARRIVAL)
    page.keyboard.press("s")
    wait_until_ready(page, facts[4])
    verdicts = ["accepted", "rejected", "accepted"]
    assert read_review_log(curated) == [
        (f, verdict, "") for f, verdict in zip(facts, verdicts, strict=False)
    ]


def test_a_server_that_does_not_answer(curated, url, page):
    facts = query_queue(curated, FOUNDED)
    page.set_viewport_size({"width": 400, "height": 700})
    page.goto(f"{url}#queue?relation=founded")
    arrived = intercept_request(page, "**/api/save")
    press_key(page, "a", facts[0])
    route = arrived()
    page.keyboard.type("arsju")
    expect_message(page, "Not confirmed yet")
    expect(page.locator("#message")).to_be_in_viewport(ratio=1)
    assert page.evaluate(
        "message.scrollWidth <= 400 && message.scrollHeight <= message.offsetHeight"
    )
    route.continue_()
    wait_until_ready(page, facts[1])

    # The verdict is saved, and the answer is lost.
    page.route("**/api/save", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("r")
    wait_until_ready(page, facts[2])
    expect_message(page, "Rejected")

    # The page is reloaded before the server has had the verdict.
    warnings = []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    arrived = intercept_request(page, "**/api/save")
    page.keyboard.press("a")
    arrived()
    page.reload()
    wait_until_ready(page, facts[2])
    expect(page.locator(".active-verdict")).to_contain_text("Accepted")
    assert warnings == ["beforeunload"]
    verdicts = ["accepted", "rejected", "accepted"]
    assert read_review_log(curated) == [
        (f, verdict, "") for f, verdict in zip(facts, verdicts, strict=False)
    ]


def test_a_stale_tab_neither_overwrites_nor_erases(curated, url, page, tabs):
    facts, other = query_queue(curated, FOUNDED), tabs.new_page()
    for tab in (page, other):
        tab.goto(f"{url}#queue?relation=founded")
        wait_until_ready(tab, facts[0])
    page.keyboard.press("a")
    wait_until_ready(page, facts[1])
    other.keyboard.press("r")
    expect_message(other, "has a newer verdict than you saw. Accepted by")
    expect(other.locator(".active-verdict")).to_contain_text("Accepted")
    press_key(other, "u", facts[0])
    expect_message(other, "Nothing to undo")
    press_key(other, "r", facts[0])  # Now knowingly.
    wait_until_ready(other, facts[1])
    page.keyboard.press("u")
    expect_message(page, "has a newer verdict than you saw. Rejected by")
    assert read_review_log(curated) == [(facts[0], "accepted", ""), (facts[0], "rejected", "")]


def test_a_reason_stays_with_its_fact_through_skips_and_undos(curated, url, page):
    first, second, third, *_ = query_queue(curated, FOUNDED)
    page.goto(f"{url}#queue?relation=founded")
    press_key(page, "n", first)
    page.keyboard.type("a rumour\ns")
    press_key(page, "a", second)
    wait_until_ready(page, third)
    page.locator(f"li[data-fact={first}]").click()
    press_key(page, "r", first)
    wait_until_ready(page, third)
    page.locator(f"li[data-fact={first}]").click()
    expect(page.locator(".active-verdict")).to_contain_text("“a rumour”")
    press_key(page, "a", first)
    press_key(page, "u", third)
    expect(page.locator(".active-verdict.rejected")).to_contain_text("“a rumour”")
    press_key(page, "u", first)
    expect(page.locator(".active-verdict")).to_have_count(0)
    assert read_review_log(curated) == [
        (second, "accepted", ""),
        (first, "rejected", "a rumour"),
        (first, "accepted", ""),
        (first, "rejected", "a rumour"),
        (first, "proposed", ""),
    ]

    # An earlier verdict is found, and taken back.
    page.get_by_label("Status").select_option("decided")
    wait_until_ready(page, second)
    click_button(page, "Reopen")
    expect_message(page, "Reopened")
    assert read_review_log(curated)[-1] == (second, "proposed", "")


def test_second_birthplace_requires_confirmation(curated, url, page):
    curated.accept("charles-dickens", "born_in", "chicago")
    open_fact(page, url, "charles-dickens born_in portsmouth")
    expect(page.locator(".detail .warning")).to_contain_text("already accepted: Charles Dickens")
    page.keyboard.press("a")
    expect(page.get_by_role("dialog")).to_contain_text("Charles Dickens · born in · Chicago")
    page.keyboard.type("aa\n")  # The keys of someone who has not noticed the question.
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect_message(page, "Not saved")
    press_key(page, "a", None)
    click_button(page, "Accept, and reject the earlier")
    expect_message(page, "Rejected")
    assert list_logged_triples(curated)[1:] == [
        "charles-dickens born_in portsmouth accepted",
        "charles-dickens born_in chicago rejected",
    ]


def test_a_correction_is_one_step(curated, url, page):
    open_fact(page, url, "paris founded as")
    page.keyboard.press("c")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("button", name="Save the correction")).to_be_disabled()
    click_button(dialog, "⇄ Swap head and tail")
    dialog.get_by_label("Relation").select_option("born_in")
    pick_entity(dialog, "Tail", "paris", "paris-texas")
    click_button(dialog, "Save the correction")
    expect_message(page, "Accepted: Bjørn Ås · born in · Paris")
    page.keyboard.press("u")
    expect_message(page, "Undone")
    assert list_logged_triples(curated) == [
        "as born_in paris-texas accepted",
        "paris founded as rejected",
        "as born_in paris-texas proposed",
        "paris founded as proposed",
    ]


def test_many_facts_are_decided_at_once(curated, url, page):
    facts = query_queue(curated, FOUNDED)
    page.goto(f"{url}#queue?relation=founded")
    press_key(page, "x", facts[0])
    page.locator(".list input").nth(3).click(modifiers=["Shift"])
    click_button(page, "Reject 4")
    expect(page.get_by_role("dialog").locator("li")).to_have_count(4)
    page.get_by_label("Reason for all").fill("noise")
    click_button(page, "Reject 4 facts")
    wait_until_ready(page, facts[4])
    assert read_review_log(curated) == [(fact, "rejected", "noise") for fact in facts[:4]]
    left = len(facts) - 4
    expect(page.locator(".progress")).to_have_text(f"{left:,} left · 0 accepted · 4 rejected")
    expect(page.locator("option[value=founded]")).to_have_text(f"founded ({left:,})")
    page.get_by_label("Select all that are listed").check()
    expect(page.locator(".list input").nth(4)).to_be_checked()
    expect(page.locator("[data-status=rejected] input:checked")).to_have_count(0)
    page.keyboard.press("u")
    wait_until_ready(page, facts[0])
    assert query_queue(curated, FOUNDED) == facts


def test_a_date_is_corrected_by_typing_it(curated, url, page):
    open_fact(page, url, "poet born_on value:date:1901")
    page.keyboard.press("c")
    pick_entity(page, "Tail", "7 November 1867", "value:date:1867-11-07")
    click_button(page, "Save the correction")
    expect_message(page, "Accepted")
    assert list_logged_triples(curated)[0] == "poet born_on value:date:1867-11-07 accepted"
    page.goto(f"{url}#entity?id=as")
    expect(page.locator(".card", has_text="In the KB (1)")).to_contain_text("7 November 1867")
