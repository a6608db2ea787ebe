"""Steps that the browser tests share. Each waits for what the page shows, never for a time."""

import json
import time
from urllib.parse import urlencode

from playwright.sync_api import expect

TIMEOUT_SECONDS = 60


def query_queue(workspace, where="true"):
    """The ids of the facts that await a verdict, in the queue's order."""
    query = f"FROM facts WHERE (end_proposed OR NOT in_kb AND status = 'proposed') AND {where}"
    return list(workspace.sql(f"{query} ORDER BY end_proposed DESC, score DESC, fact_id").fact_id)


def read_review_log(workspace):
    """Every verdict, as (fact id, verdict, reason)."""
    rows = workspace.sql("SELECT fact_id, verdict, reason FROM reviews ORDER BY line")
    return [tuple(row) for row in rows.to_numpy()]


def list_logged_triples(workspace):
    """Every verdict, as 'head relation tail verdict'."""
    path = workspace.path / "reviews.jsonl"
    lines = map(json.loads, path.read_text("utf-8").splitlines() if path.exists() else [])
    fields = ("head_id", "relation", "tail_id", "verdict")
    return [" ".join(line[field] for field in fields) for line in lines]


def wait_until_ready(page, fact_id=None):
    """Wait until a fact, or that fact, is on the screen and can be judged."""
    if fact_id:
        expect(page.locator(".detail")).to_have_attribute("data-fact", fact_id)
    expect(page.locator(".actions .accept")).to_have_attribute("aria-disabled", "false")


def press_key(page, key, fact_id):
    wait_until_ready(page, fact_id)
    page.keyboard.press(key)


def open_fact(page, url, triple):
    ids = dict(zip(("head_id", "relation", "tail_id"), triple.split(), strict=True))
    page.goto("about:blank")
    page.goto(f"{url}#fact?{urlencode(ids)}")
    wait_until_ready(page)


def expect_message(page, text):
    expect(page.locator("#message")).to_contain_text(text)


def click_button(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def pick_entity(scope, label, text, entity_id):
    scope.get_by_label(label, exact=True).fill(text)
    scope.locator(".suggestions button", has_text=f"· {entity_id}").first.click()


def intercept_request(page, pattern):
    """Intercept the next matching request. Return a function that waits for its route."""
    routes = []
    # With `times=1`, Playwright stops intercepting a moment later, which can undo the next route.
    page.route(pattern, lambda route: route.fallback() if routes else routes.append(route))

    def wait_for_request():
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not routes:
            assert time.monotonic() < deadline, f"The page made no request to {pattern}."
            page.wait_for_timeout(10)
        return routes[0]

    return wait_for_request
