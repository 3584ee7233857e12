"""The real command as a process, and real headless Chromium on its page."""

import os
import re
import shutil
import subprocess
import sys

import pytest

NO_BACKGROUND_TRAFFIC = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("these tests need Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *NO_BACKGROUND_TRAFFIC])


@pytest.fixture
def start_server():
    """Takes a model, and returns the address that `bnlang serve` prints."""
    processes = []

    def start(model):
        command = [sys.executable, "-m", "bnlang", "serve", str(model), "--port", "0"]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return re.search(r"http://\S+", processes[-1].stdout.readline())[0]

    yield start
    for process in processes:
        process.terminate()
        process.communicate()


@pytest.fixture
def explore(browser, start_server):
    """Takes a model, and returns its page once it is answered. A script error or a foreign request fails the test."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    faults = []

    def open_page(model, fragment=""):
        address, page = start_server(model), context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(address) or faults.append(sent.url))
        page.goto(address + fragment)
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def rain(tmp_path):
    """P(Wet) = 0.26, and P(Rain | Wet) = 9/13."""
    path = tmp_path / "rain.bn"
    path.write_text("var Rain, Wet : bool\nRain ~ 0.2\nWet | Rain ~ table { true -> 0.9; false -> 0.1 }  # a lawn\n")
    return path
