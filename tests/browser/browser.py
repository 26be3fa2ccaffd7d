"""A page in headless Chromium, by way of driver.js."""

import json
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def why_unavailable():
    for program in ("node", "chromium"):
        if not shutil.which(program):
            return f"{program} is not installed"
    if not (HERE / "node_modules" / "playwright-core").is_dir():
        return "playwright-core is not installed: run npm ci in tests/browser"
    return None


class Browser:
    """browser("click", "#theme") calls Playwright's page.click. A script error or a request fails the call."""

    def __init__(self):
        command = ["node", HERE / "driver.js", shutil.which("chromium")]
        self.driver = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.communicate(timeout=120)

    def __call__(self, method, *arguments):
        print(json.dumps([method, *arguments]), file=self.driver.stdin, flush=True)
        reply = json.loads(self.driver.stdout.readline())
        assert not reply["problems"], reply["problems"]
        return reply.get("result")

    def open(self, path):
        self("goto", "about:blank")
        self("goto", path.as_uri())
        # Playwright's own waiting polls too seldom for the benchmark.
        built = "document.querySelector('main, #app.warning')"
        self("evaluate", f"new Promise(function poll(done) {{ {built} ? done() : setTimeout(poll, 5, done) }})")

    def settle(self):
        """Waits until what was set off is painted."""
        self("evaluate", "new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def click(self, selector):
        self("click", selector)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self("keyboard.press", key)
            self.settle()

    def view(self, title):
        self.click(f"nav a:text-is('{title}')")

    def each(self, selector, expression="one.textContent"):
        return self("evaluate", f"[...document.querySelectorAll({json.dumps(selector)})].map(one => {expression})")

    def rows(self, selector="main tbody tr"):
        return self.each(selector, "[...one.cells].map(cell => cell.textContent)")

    def drag(self, selector, start, end):
        """Across an element, between two parts of its width."""
        box = self.each(selector, "one.getBoundingClientRect().toJSON()")[0]
        self("mouse.move", box["x"] + start * box["width"], box["y"] + 5)
        self("mouse.down")
        self("mouse.move", box["x"] + end * box["width"], box["y"] + 5)
        self("mouse.up")
        self.settle()
