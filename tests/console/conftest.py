"""One real Chromium for each test module, and a fresh gateway and browser profile for each test."""

import shutil

import aiohttp
import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.console.visitor import Visitor
from tests.support.rig import TOKEN, Rig

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 20_000


class Tab:
    def __init__(self, rig, page):
        self.rig, self.page = rig, page
        self.errors = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(str(error)))

    async def sign_in(self, token=TOKEN):
        link = await self.rig.call("POST", "/console/links", token=token)
        await self.page.goto(self.rig.gateway.url + link["path"])
        await self.page.wait_for_url("**/console/")

    async def open(self, path):
        await self.page.goto(f"{self.rig.gateway.url}/console/{path}")

    async def press(self, name, within=None):
        await (within or self.page).get_by_role("button", name=name, exact=True).click()

    async def shows(self, text, place="main"):
        await expect(self.page.locator(place).first).to_contain_text(text, timeout=PATIENCE_MS, use_inner_text=True)

    async def told(self, text):
        await self.shows(text, "#toasts")

    def was_refused(self, status):
        """Chromium logs every refusal as an error, so a test owns up to those that it provokes."""
        expected = [error for error in self.errors if f"status of {status}" in error]
        assert expected
        self.errors = [error for error in self.errors if error not in expected]


@pytest.fixture
async def visitor(rig):
    async with aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as client:
        yield Visitor(rig, client)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed; on Debian: apt-get install chromium")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest_asyncio.fixture(loop_scope="module")
async def tab(browser, tmp_path, broker):
    async with Rig(tmp_path, broker) as rig:
        context = await browser.new_context(timezone_id="UTC", permissions=["clipboard-read", "clipboard-write"])
        opened = Tab(rig, await context.new_page())
        await opened.sign_in()
        yield opened
        await context.close()
        assert opened.errors == []
