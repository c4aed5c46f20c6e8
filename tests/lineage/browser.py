"""Headless Chromium, and the page's parts as a user sees them."""

import os
import shutil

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
    for argument in ("--headless", "--disable-gpu", "--no-first-run", "--window-size=1440,960", *_OFFLINE, *as_root):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Page:
    def __init__(self, driver, path):
        self.driver = driver
        driver.get("about:blank")
        driver.get(path.as_uri())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return self.driver.execute_script(script, selector)

    def click(self, selector, text):
        """Click as a user does, and wait for the page to be drawn again."""
        self.driver.execute_script("drawn = false; addEventListener('hashchange', () => drawn = true, {once: true})")
        self.driver.find_elements(By.CSS_SELECTOR, selector)[self.texts(selector).index(text)].click()
        WebDriverWait(self.driver, 60, poll_frequency=0.02).until(lambda driver: driver.execute_script("return drawn"))

    def search(self, text):
        box = self.driver.find_element(By.ID, "search")
        box.clear()
        box.send_keys(text)

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]
