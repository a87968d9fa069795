"""The studio in headless Chromium, each page opened with an empty cache."""

import shutil
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from benchmarks.growth import RUNS, fill_journal
from benchmarks.measuring import INTENTNET, against, environment, in_fresh_process, medians, scratch, table

_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_WATCH_STALLS = """
    window.longest = 0;
    new PerformanceObserver((list) => {
        for (const task of list.getEntries()) window.longest = Math.max(window.longest, task.duration);
    }).observe({type: "longtask"});
"""


async def make_runs():
    import intentnet

    def chain(count):
        nodes = [
            {"id": f"n{i}", "tool": "value", "args": {"n": i}, "depends_on": [f"n{i - 1}"] if i else []}
            for i in range(count)
        ]
        return {"id": "chain", "intent": "chain", "nodes": nodes}

    @intentnet.tool
    def rows() -> list[dict]:
        return [{"number": number, "text": "x" * 75} for number in range(100_000)]

    large = {"id": "large", "intent": "large", "nodes": [{"id": "rows", "tool": "rows"}]}
    async with intentnet.Network({}, [rows]) as network:
        runs = [await network.run(graph) for graph in (chain(5), chain(500), large)]
    assert all(run.status == "ok" for run in runs)
    return [run.run_id for run in runs]


@contextmanager
def _studio(folder):
    argv = [INTENTNET, "studio", "--no-open"]
    with subprocess.Popen(argv, cwd=folder, env=environment(folder), stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def _open(browser, address, path, awaited):
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(_WATCH_STALLS)
        began = time.perf_counter()
        page.goto(address.replace("/?", path + ("&" if "?" in path else "?")))
        page.locator(awaited).first.wait_for()
        seconds = time.perf_counter() - began
        return {"seconds": seconds, "stall": float(page.evaluate("window.longest"))}


def opening_times(folder, pages):
    """Each page is its path, and a selector of what shows that it is drawn."""
    with sync_playwright() as playwright, _studio(folder) as address:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS)
        return {
            name: medians([_open(browser, address, *page) for _ in range(3)]) for name, page in pages.items()
        }


def report():
    with scratch() as folder:
        in_fresh_process(fill_journal, RUNS, folder=folder)
        small, long, large = in_fresh_process(make_runs, folder=folder)
        pages = {
            f"The list of {RUNS:,} runs": ("/runs", ".listing a"),
            "Reviews, in the same journal": ("/reviews", ".empty"),
            "A run of 5 nodes": (f"/runs/{small}", "g.node"),
            "A run of 500 nodes": (f"/runs/{long}", "#tile-499"),
            "A run with a 10 MB result": (f"/runs/{large}", ".halves:has(g.node):has(.q-pagination)"),
        }
        found = opening_times(folder, pages)
    rows = [
        (name, against(each["seconds"], at_most=2, unit=" s"), each["stall"]) for name, each in found.items()
    ]
    table("The studio", ["Page", "Opens in", "Longest stall, ms"], rows)
