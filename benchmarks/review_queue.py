"""How fast the review page is with a million facts and 2,000 verdicts. It needs chromium.

    python benchmarks/review_queue.py PUBLISHED_WORKSPACE OUTPUT_DIRECTORY

The workspace's entities, triples, facts and evidence are repeated with new ids and scores.
"""

import shutil
import statistics
import sys
import time
from pathlib import Path

import duckdb
import httpx
from playwright.sync_api import sync_playwright

from factmill.curation.verdicts import VerdictRequest, record_verdicts
from factmill.layout import Layout
from factmill.review.server import ReviewServer
from factmill.sql.session import read_sql

REPEATS = 15
READING_MS = 1000  # How long the curator looks at each fact.
REPLICATE_SQL = """
    SELECT setseed(0);
    -- A date or a number is the same in every copy.
    CREATE TEMP MACRO copied(id, n) AS if(starts_with(id, 'value:'), id, id || n);
    CREATE TEMP TABLE copies AS
    SELECT ' ' || range AS n FROM range(1000000 // (SELECT count(*) FROM facts) + 1);
    CREATE TEMP TABLE grown AS
    SELECT
        facts.* REPLACE (head_id || n AS head_id, copied(tail_id, n) AS tail_id, random() AS score),
        fact_id AS original
    FROM copies, facts LIMIT 1000000;
    UPDATE grown SET fact_id = fact_id_of(head_id, relation, tail_id);
    CREATE OR REPLACE TABLE evidence AS
    SELECT evidence.* REPLACE (grown.fact_id AS fact_id)
    FROM evidence JOIN grown ON evidence.fact_id = original ORDER BY fact_id;
    CREATE OR REPLACE TABLE facts AS SELECT * EXCLUDE original FROM grown ORDER BY score DESC;
    CREATE OR REPLACE TABLE entities AS
    SELECT entities.* REPLACE (entity_id || n AS entity_id, name || n AS name)
    FROM entities, copies ORDER BY entity_id;
    CREATE OR REPLACE TABLE aliases AS
    SELECT aliases.* REPLACE (entity_id || n AS entity_id, alias || n AS alias)
    FROM aliases, copies ORDER BY ALL;
    CREATE OR REPLACE TABLE triples AS
    SELECT triples.* REPLACE (head_id || n AS head_id, copied(tail_id, n) AS tail_id)
    FROM triples, copies ORDER BY ALL;
"""
# From a key to the frame after the one in which the next fact is drawn.
LATENCY_SCRIPT = """() => {
    window.took = new Promise((resolve) => addEventListener("keydown", (key) => {
        const stop = () => setTimeout(() => resolve(performance.now() - key.timeStamp));
        new MutationObserver((_, observer) => (observer.disconnect(), requestAnimationFrame(stop)))
            .observe(document.querySelector(".detail"), { attributeFilter: ["data-fact"] });
    }, { once: true, capture: true }));
}"""


def create_large_workspace(source: Layout, layout: Layout) -> None:
    layout.root.mkdir()
    shutil.copyfile(source.published, layout.published)
    with duckdb.connect(layout.published) as connection:
        connection.execute(read_sql("facts/macros") + REPLICATE_SQL)
        best = connection.sql("SELECT head_id, relation, tail_id FROM facts LIMIT 2000").fetchall()
        print(f"{connection.sql('FROM entities').shape[0]:,} entities")
    record_verdicts(layout, [VerdictRequest(triple, "rejected") for triple in best])


def report_latency(label: str, times: list[float]) -> None:
    print(f"{label:44}{statistics.median(times):8.0f}{max(times):8.0f}", flush=True)


def time_requests(url: str) -> None:
    with httpx.Client(base_url=f"{url}api/", timeout=60) as client:
        fact = client.get("queue").json()["facts"][0]
        triple = {name: fact[name] for name in ("head_id", "relation", "tail_id")}
        requests = {
            "search, a name": ("search", {"text": fact["head"], "documents": True}),
            "search, one letter": ("search", {"text": "e", "documents": True}),
            "queue": ("queue", {}),
            "queue, by name": ("queue", {"name": fact["tail"]}),
            "queue, teaches most": ("queue", {"order": "teaching"}),
            "queue, latest verdict": ("queue", {"status": "decided", "order": "latest"}),
            "one fact with its evidence": ("fact", triple),
            "what is done and left": ("progress", {}),
            "overview": ("overview", {}),
        }
        for label, (name, query) in requests.items():
            times = []
            for _ in range(REPEATS):
                start = time.perf_counter()
                client.get(name, params=query).raise_for_status()
                times.append(1000 * (time.perf_counter() - start))
            report_latency(label, times)


def time_verdicts(url: str) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(url)
        for label, key in {"acceptance": "a", "rejection": "r"}.items():
            times: list[float] = []
            while len(times) < REPEATS:
                page.wait_for_selector(".actions .accept[aria-disabled=false]")
                if page.locator(".detail .warning").count():  # The page would ask a question.
                    page.keyboard.press("s")
                    continue
                page.wait_for_timeout(READING_MS)
                page.evaluate(LATENCY_SCRIPT)
                page.keyboard.press(key)
                times.append(page.evaluate("took"))
            report_latency(f"from {label} to the next fact on screen", times)


def main() -> None:
    layout = Layout(Path(sys.argv[2]))
    create_large_workspace(Layout(Path(sys.argv[1])), layout)
    with ReviewServer.serve_in_background(layout) as server:
        print(f"Median and worst of {REPEATS}, in milliseconds.")
        time_requests(server.url)
        time_verdicts(server.url)


if __name__ == "__main__":
    main()
