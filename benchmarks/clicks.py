"""Milliseconds from a click in the explorer until the frame that shows its answer, in headless Chromium.

usage: python benchmarks/clicks.py MODEL...
"""

import random
import re
import shutil
import statistics
import subprocess
import sys

from playwright.sync_api import sync_playwright

CLICKS = 12
TIME_A_CLICK = """(card) => new Promise((resolve) => {
  const width = (row) => parseFloat(row.querySelector(".bar").style.width);
  const likeliest = [...card.querySelectorAll("button.row")].reduce((a, b) => (width(a) > width(b) ? a : b));
  const main = document.querySelector("main");
  const start = performance.now();
  likeliest.click();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  }).observe(main, { attributeFilter: ["aria-busy"] });
})"""


def time_clicks(page, names):
    times = []
    for name in names:
        page.fill("#search", name)
        page.keyboard.press("Enter")
        page.wait_for_timeout(250)
        times.append(page.locator(".card.selected").evaluate(TIME_A_CLICK))
    page.click("#clear")
    page.wait_for_selector("main[aria-busy=false]")
    return f"{statistics.median(times):.0f} / {max(times):.0f}"


def measure(page, address):
    page.goto(address)
    page.wait_for_selector("main[aria-busy=false]")
    names = page.locator(".card.states .name").all_text_contents()
    target, *clicked = random.Random(0).sample(names, min(len(names), CLICKS + 1))
    first, later = time_clicks(page, clicked), time_clicks(page, clicked)
    page.click("#mode .do")
    intervening = time_clicks(page, clicked)
    page.click("#mode .given")
    page.fill("#search", target)
    page.keyboard.press("Enter")
    page.click("#explain")
    return first, later, intervening, time_clicks(page, clicked)


def main(models):
    print(
        "| Model (median / worst ms) | Just started | Later | Intervening | While explaining |\n|---|---|---|---|---|"
    )
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for model in models:
            command = [sys.executable, "-m", "bnlang", "serve", model, "--port", "0"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, browser.new_page() as page:
                try:
                    figures = measure(page, re.search(r"http://\S+", server.stdout.readline())[0])
                finally:
                    server.terminate()
            print(f"| {model} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
