"""Take the README's picture of the review page. It needs chromium on the PATH.

    python docs/take_screenshot.py WORKSPACE [PICTURE]

It shows the top of the workspace's queue, and gives no verdict.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from factmill.layout import Layout
from factmill.review.server import ReviewServer


def main(workspace: str, output_path: str = str(Path(__file__).with_name("review.png"))) -> None:
    with (
        ReviewServer.serve_in_background(Layout.from_path(workspace)) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 640}, device_scale_factor=1.5)
        page.goto(server.url)
        page.wait_for_selector(".actions .accept[aria-disabled=false]")
        page.wait_for_selector("progress")
        page.screenshot(path=output_path, animations="disabled")
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
