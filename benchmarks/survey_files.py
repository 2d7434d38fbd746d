"""How long the survey's files take to write at 10,000 facades, and how quickly the page then answers in Chromium.

    python -m windowsmith.benchmarks.survey_files SURVEY

SURVEY is the folder of a finished survey, whose buildings are repeated. All times are CPU seconds.
"""

import itertools
import shutil
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from ..core.survey.database import StoredBuilding, open_database
from ..core.survey.facade import Facade
from ..core.survey.publishing import PAGE_FILE, publish
from ..core.survey.source import SurveySource

FACADE_COUNT = 10_000


def _repeated(buildings: list[StoredBuilding]) -> Iterator[Facade]:
    """Yields the buildings' facades again and again, under new names."""
    for number, building in enumerate(itertools.cycle(buildings)):
        for stored in building.facades:
            yield replace(stored.facade, building=f"{stored.facade.building}_{number}", shape=building.shape)


def _measure_writing(survey: Path, folder: Path) -> None:
    with open_database(survey) as database:
        buildings = list(database.buildings())
    with open_database(folder) as database:
        source = SurveySource(path=None, name="repeated", unsaved_id="repeated")
        database.store_input(source, itertools.islice(_repeated(buildings), FACADE_COUNT), None)
        start = time.process_time()
        publish(database)
        print(f"Writing the files: {time.process_time() - start:.1f} s")
    for path in sorted(folder.glob("[!.]*")):
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")


def _measure_page(path: Path) -> None:
    """Prints the time that the page's main thread takes for each thing that a reader does."""
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.set_default_timeout(0)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        steps: dict[str, Callable[[], object]] = {
            "Opening": lambda: page.goto(path.as_uri()),
            "Opening a building": lambda: page.locator("tr.row").first.click(),
            "Listing the facades": lambda: page.locator("[data-list=facades]").click(),
            "Sorting them": lambda: page.locator("th button", has_text="Window ratio").click(),
            "Filtering them": lambda: page.locator("[name=least]").fill("10"),
            "Showing one large": lambda: page.locator("tr.row").first.click(),
        }
        earlier = 0.0
        for name, step in steps.items():
            step()
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
            print(f"{name}: {metrics['TaskDuration'] - earlier:.2f} s")
            earlier = metrics["TaskDuration"]


def main() -> None:
    """Runs the benchmark."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path, metavar="SURVEY")
    survey = parser.parse_args().survey
    with tempfile.TemporaryDirectory() as folder:
        _measure_writing(survey, Path(folder))
        _measure_page(Path(folder, PAGE_FILE))


if __name__ == "__main__":
    main()
