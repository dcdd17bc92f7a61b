"""Headless browsers, and a page in one of them."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time

import pytest

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def chromium(_folder):
    options = webdriver.ChromeOptions()
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    service = webdriver.chrome.service.Service(program("chromedriver"))
    return webdriver.Chrome(service=service, options=options)


class Marionette:
    """Takes Selenium's commands to Firefox's own server, since Debian has no geckodriver."""

    COMMANDS = {"get": "Navigate", "goBack": "Back", "goForward": "Forward",
                "w3cExecuteScript": "ExecuteScript", "w3cExecuteScriptAsync": "ExecuteAsyncScript",
                "actions": "PerformActions", "clickElement": "ElementClick",
                "sendKeysToElement": "ElementSendKeys", "getCurrentUrl": "GetCurrentURL",
                "getElementValueOfCssProperty": "GetElementCSSValue",
                "screenshot": "TakeScreenshot"}

    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
        self.receive()

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or pytest.fail("Firefox left"), b":"))
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        name = self.COMMANDS.get(command, command[0].upper() + command[1:])
        given = {key: value for key, value in parameters.items() if value is not None}
        message = json.dumps([0, 1, f"WebDriver:{name}", {} if name == "NewSession" else given])
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result if result and "value" in result else {"value": result}


@contextlib.contextmanager
def firefox(folder):
    preferences = {"marionette.port": 0, "network.dns.disabled": True, "fission.autostart": False,
                   "dom.ipc.processPrelaunch.enabled": False, "layout.frame_rate": 20}
    (folder / "user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()))
    port = folder / "MarionetteActivePort"
    with subprocess.Popen([program("firefox-esr"), "--headless", "--marionette", "--no-remote",
                           "--profile", folder], env={**os.environ, "HOME": str(folder)},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not port.exists() or not port.read_text():
                assert process.poll() is None, "Firefox did not start"
                time.sleep(0.1)
            driver = webdriver.Remote(Marionette(int(port.read_text())),
                                      options=webdriver.FirefoxOptions())
            driver._is_remote = False  # Otherwise Selenium looks for files to upload in typed keys.
            yield driver
        finally:
            process.terminate()


# For each piece of text, the WCAG ratio against all that lies under it. Gives those that fail.
CONTRAST = """
const paint = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
const luminance = (layers) => {
  for (const [colour, alpha] of layers) {
    Object.assign(paint, {fillStyle: colour, globalAlpha: alpha});
    paint.fillRect(0, 0, 1, 1);
  }
  const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(byte => byte / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const failures = new Set();
for (const element of document.querySelectorAll("nav *, main *")) {
  if (![...element.childNodes].some(node => node.nodeType === 3 && node.data.trim())
      || !element.checkVisibility() || element.matches("title")) continue;
  const under = [];
  let opacity = 1;
  for (let outer = element; outer; outer = outer.parentElement) {
    under.unshift([getComputedStyle(outer).backgroundColor, 1]);
    opacity *= getComputedStyle(outer).opacity;
  }
  const style = getComputedStyle(element), isDrawn = element.matches("text");
  for (const shape of isDrawn ? element.parentElement.querySelectorAll(
      element.matches(".title, .remark") ? ".ground, .head" : "rect:first-child") : [])
    under.push([getComputedStyle(shape).fill, getComputedStyle(shape).fillOpacity]);
  const ratio = luminance([...under, [isDrawn ? style.fill : style.color, opacity]])
    / luminance(under);
  if (Math.max(ratio, 1 / ratio) < 4.5) failures.add(`${element.textContent}: ${ratio}`);
}
return [...failures];
"""


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.run = browser.execute_script

    def resize(self, width, height):
        """Of what the page gets, without the window's frame."""
        for _ in range(2):
            *inner, frame_x, frame_y = self.run(
                "return [innerWidth, innerHeight, outerWidth - innerWidth, "
                "outerHeight - innerHeight]")
            if inner != [width, height]:
                self.browser.set_window_rect(width=width + frame_x, height=height + frame_y)

    def open(self, path, fragment=""):
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + fragment)
        self.run("window.errors = []; addEventListener('error', e => errors.push(e.message))")
        # Panes are drawn anew in the first frame, once they know their sizes.
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]()))")
        return self

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def boxes(self, selector):
        """Left, top, right and bottom."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(e => e.getBoundingClientRect())"
                        ".map(r => [r.left, r.top, r.right, r.bottom])", selector)

    def is_inside(self, inner, outer):
        (left, top, right, bottom), boxes = self.boxes(outer)[0], self.boxes(inner)
        return boxes and all(box[0] >= left - 1 and box[1] >= top - 1 and box[2] <= right + 1
                             and box[3] <= bottom + 1 for box in boxes)

    def faint_texts(self):
        return self.run(CONTRAST)

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def click(self, selector):
        """With the pointer. Firefox's own command for a click cannot reach a group in an SVG."""
        webdriver.ActionChains(self.browser, duration=0).click(self.find(selector)).perform()

    def travel(self, steps):
        """Through the browser's history, as Back and Forward do."""
        self.browser.execute_async_script(
            "addEventListener('popstate', () => arguments[1](), {once: true});"
            "history.go(arguments[0])", steps)

    def search(self, text):
        self.run("document.getElementById('find').value = ''")
        self.press("f", text, Keys.ESCAPE)

    @property
    def fragment(self):
        return self.run("return location.hash")

    @property
    def selected(self):
        """The mnemonic that is selected in the code, and the block in the graph."""
        return (*self.texts('#code [aria-selected="true"] .mnemonic'),
                *self.texts("#graph .selected .title"))
