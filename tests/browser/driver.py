"""Start the app on localhost, and use it in Chromium as a person would."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HMRF = ["-c", "from hmrf_core.cli import main; main()"]
"""The arguments with which Python runs the `hmrf` command."""
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
PATIENCE = 180_000
"""Milliseconds: enough for compiling on a busy machine."""

expect.set_options(timeout=PATIENCE)

_SETTLED = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    const busy = app?.dataset.testScriptState !== 'notRunning'
        || document.querySelector('[data-testid=stProgress], [data-testid=stSkeleton]')
        || document.querySelector('.hmrf-map[aria-busy=true]');
    if (busy || !window.calmSince) window.calmSince = performance.now();
    return performance.now() - window.calmSince > 200;
}"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


class Server:
    """The app in a process of its own, started from the projects folder."""

    def __init__(self, projects, command=None, **environment):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.projects, self.url = Path(projects), f"http://localhost:{self.port}"
        self.command = command or ["-m", "streamlit", "run", str(ROOT / "app.py")]
        self.environment = {
            **os.environ,
            "HMRF_PROJECTS": str(projects),
            "HMRF_OPEN_BROWSER": "0",
            "STREAMLIT_SERVER_PORT": str(self.port),
            **environment,
        }

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

    def start(self):
        command = [sys.executable, *self.command]
        self.process = subprocess.Popen(
            command, env=self.environment, cwd=self.projects, stdout=subprocess.DEVNULL
        )
        deadline = time.monotonic() + PATIENCE / 1000
        while not self._listening():
            assert self.process.poll() is None, "the server stopped"
            assert time.monotonic() < deadline, "the server did not start"
            time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Tab:
    """One browser tab. Each action returns once the app has finished answering it."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        page.set_default_timeout(PATIENCE)

    def settle(self):
        self.page.evaluate("window.calmSince = 0")
        self.page.wait_for_function(_SETTLED, polling=30)
        assert not self.page.get_by_test_id("stException").count(), "the app raised an exception"

    def open(self, page="", project=None):
        self.page.goto(f"{self.server.url}/{page}" + (f"?project={project}" if project else ""))
        self.wait_for_page()

    def reload(self):
        self.page.reload()
        self.wait_for_page()

    def wait_for_page(self):
        expect(self.page.locator("h1, [data-testid=stAlert]").first).to_be_visible()
        self.settle()

    def go(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
        expect(self.page.get_by_role("heading", name=title, exact=True)).to_be_visible()
        self.settle()

    def button(self, label):
        """By its words, whatever its icon."""
        return self.page.locator("button:visible").filter(has=self._words(label))

    def click(self, label):
        self.button(label).first.click()
        self.settle()

    def tick(self, label):
        """A radio button or a switch."""
        self.page.locator("label").filter(has=self._words(label)).first.click()
        self.settle()

    def unfold(self, label):
        self.page.locator("summary").filter(has=self._words(label)).click()
        self.settle()

    def fill(self, label, value):
        box = self._input(label)
        box.fill(str(value))
        box.press("Enter")
        self.settle()

    def select(self, label, option):
        box = self._input(label)
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Escape")
        self.settle()

    def upload(self, *paths):
        self.page.locator("input[type=file]").set_input_files(paths)
        expect(self.page.get_by_test_id("stFileChip").first).to_be_visible()
        self.settle()

    def download(self, label, folder):
        with self.page.expect_download() as download:
            self.button(label).click()
        path = Path(folder) / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def send_out(self):
        self.click(re.compile(r"^Send out \d+ sites$"))

    def download_maps(self, folder, label):
        self.unfold("Download the maps")
        self.select("Format", label)
        return self.download(re.compile("^Download [A-Z]+$"), folder)

    def type_results(self, results):
        """Into the table of the sites sent out, from its first row down, without waiting."""
        self.page.locator(".st-key-results input").first.click()
        for result in results:
            self.page.keyboard.type(result)
            self.page.keyboard.press("Tab")
        self.settle()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def metric(self, label):
        metric = self.page.get_by_test_id("stMetric").filter(has=self._words(label))
        return metric.get_by_test_id("stMetricValue")

    # The map

    @property
    def map(self):
        return self.page.locator(".hmrf-map[data-drawn]").first

    @property
    def picture(self):
        return self.map.locator("image").first.get_attribute("href")

    @property
    def numbers(self):
        return self.map.locator(".textpoint text")

    @property
    def marks(self):
        """Where the markers are."""
        expect(self.numbers.first).to_be_visible()
        return self.map.locator(".point").evaluate_all("all => all.map(p => p.outerHTML)")

    def point(self, across, down):
        """A place on the screen, from shares of the map's width and height."""
        self.map.scroll_into_view_if_needed()
        box = self.map.bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def click_map(self, *places):
        for place in places:
            self.page.mouse.click(*self.point(*place))
        self.settle()

    def lasso(self, *places):
        self.page.mouse.move(*self.point(*places[0]))
        self.page.mouse.down()
        for place in places[1:]:
            self.page.mouse.move(*self.point(*place), steps=3)
        self.page.mouse.up()
        self.settle()

    def _words(self, label):
        return self.page.get_by_text(label, exact=isinstance(label, str))

    def _input(self, label):
        return (
            self.page.locator("input")
            .and_(self.page.get_by_label(re.compile(f"^{re.escape(label)}")))
            .last
        )
