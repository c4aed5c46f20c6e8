"""Headless Chromium, and the page's parts as a user sees them."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

_OFFLINE = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")


def start_chromium():
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert browser and driver, "these tests need chromium and chromedriver on the PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for argument in ("--headless", "--disable-gpu", "--no-first-run", *_OFFLINE, *as_root):
        options.add_argument(argument)
    started = webdriver.Chrome(options, webdriver.ChromeService(driver))
    screen = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
    started.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    return started


class Page:
    def __init__(self, driver, address):
        self.driver = driver
        driver.get("about:blank")
        driver.get(address)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return self.driver.execute_script(script, selector)

    def listed(self, section):
        """The names in a section of the details."""
        return self.texts(f'section[aria-label="{section}"] a')

    def boxes(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.getBoundingClientRect())"
        return self.driver.execute_script(script, selector)

    def find(self, selector, text):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)[self.texts(selector).index(text)]

    def wait_until(self, condition):
        WebDriverWait(self.driver, 60, poll_frequency=0.02).until(lambda _: condition())

    @contextmanager
    def navigating(self):
        """Afterwards, wait for the page to be drawn again."""
        self.driver.execute_script("drawn = false; addEventListener('hashchange', () => drawn = true, {once: true})")
        yield
        self.wait_until(lambda: self.driver.execute_script("return drawn"))

    def click(self, selector, text):
        with self.navigating():
            self.find(selector, text).click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    @property
    def focused(self):
        script = "const at = document.activeElement; return (at.querySelector(':scope > text') ?? at).textContent"
        return self.driver.execute_script(script)

    def search(self, text):
        box = self.driver.find_element(By.ID, "search")
        box.clear()
        box.send_keys(text)

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
