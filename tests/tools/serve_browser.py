"""Uses the server's web page in Chromium, on loopback alone: serve_browser.py TSDB_CLI [TEST]..."""

import contextlib
import csv
import http.server
import io
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

from importing import SKIPPED
from serving import PATIENCE, Server, main

CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
try:
    from playwright.sync_api import expect, sync_playwright
except ImportError:
    CHROMIUM = None

AIR, SOIL = "Air temperature (°C)", "Soil moisture (%)"
MARKUP = '=<img src=x onerror="document.title=1">&#, \\[a]*\u202e'
START, HOURS = 1554076800, 1500  # from 2019-04-01
TOKEN = "s3cret"

# The share of a plot's pixels that have a strong colour, as only lines and bins do.
COLOURED = """canvas => {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let count = 0;
    for (let i = 0; i < data.length; i += 4) count += data[i + 3] > 200 && Math.abs(data[i] - data[i + 2]) > 40;
    return 4 * count / data.length;
}"""


def points():
    for hour in range(HOURS):
        for tag, base in ("north field", 0), ("south field", 10):
            yield tag, AIR, START + 3600 * hour, base + hour % 24
            yield tag, SOIL, START + 3600 * hour, 30 + hour % 7
    yield MARKUP, MARKUP + " m", START, 2**64 - 1
    yield '{host="a.b"}', "up", START + 0.0005, 1


def setUpModule():
    global browser, server
    enter = unittest.enterModuleContext
    folder = Path(enter(tempfile.TemporaryDirectory()))
    with (folder / "points.csv").open("w") as file:
        # The quote is what import takes off a name that looks like a formula.
        rows = [[f"'{cell}" if str(cell)[0] == "=" else cell for cell in point] for point in points()]
        csv.writer(file).writerows([["tag", "metric", "time", "value"], *rows])
    subprocess.run([sys.argv[1], "import", folder / "db", folder / "points.csv"], check=True, capture_output=True)
    server = enter(Server("--device", "cpu", db=folder / "db"))
    names = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    browser = enter(sync_playwright()).chromium.launch(executable_path=CHROMIUM, args=[names, "--no-proxy-server"])
    unittest.addModuleCleanup(browser.close)
    expect.set_options(timeout=PATIENCE * 1000)


@contextlib.contextmanager
def site(behind):
    """Gives the port of a site with an empty page, which passes on to a server what is under /tsdb, as nginx does."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = 200, [("Content-Type", "text/html")], b""
            if self.path.startswith("/tsdb/"):
                passed = {name: value for name, value in self.headers.items() if name != "Host"}
                form = self.rfile.read(int(self.headers["Content-Length"] or 0))
                answer = behind.request(self.command, self.path.removeprefix("/tsdb"), form, passed)
                status, headers, body = answer.status, answer.headers.items(), answer.body
            self.send_response_only(status)
            for name, value in headers:
                if name not in ("Transfer-Encoding", "Connection"):
                    self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as proxy:
        proxy.request_queue_size = 64
        proxy.server_bind()
        proxy.server_activate()
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy.server_port
        proxy.shutdown()


class Page(unittest.TestCase):
    def setUp(self):
        if not server.request("GET", "/page/dygraph.js").body:
            self.skipTest("the build has no chart library")

    def open(self, url=None, **options):
        """Any exception of the page's, and anything that its policy blocks, fails the test."""
        context = browser.new_context(**{"viewport": {"width": 1200, "height": 900}, "locale": "en-US", **options})
        self.addCleanup(context.close)
        context.set_default_timeout(PATIENCE * 1000)
        self.page, faults = context.new_page(), []
        self.page.on("pageerror", faults.append)
        self.page.on(
            "console", lambda line: re.search("Security Policy|Trusted", line.text) and faults.append(line.text)
        )
        self.addCleanup(self.assertEqual, faults, [])
        self.page.goto(url or server.url)
        return self.page

    def show(self, **state):
        self.page.goto(f"{server.url}/#{urlencode(state, doseq=True)}")
        self.settle()

    def settle(self):
        """Gives the state, once it is shown."""
        self.page.wait_for_selector("#result[aria-busy=false]", state="attached")
        return parse_qs(urlsplit(self.page.evaluate("location.href")).fragment)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.settle()

    def times(self):
        state = self.settle()
        return state["from"] + state["to"]

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def assert_drawn(self, titles, least=0.002):
        expect(self.page.locator("figure h2")).to_have_text(titles)
        for plot in self.page.locator(".plot canvas:first-of-type").all():
            self.assertGreater(plot.evaluate(COLOURED), least)

    def download(self):
        with self.page.expect_download() as saved:
            self.page.click("#download")
        return list(csv.reader(io.StringIO(saved.value.path().read_text())))

    def test_old_series_show_at_once_and_in_every_view(self):
        page = self.open(timezone_id="Asia/Kolkata")
        # The first metric has a tag of its own. A list begins with what is ticked, so these keys untick it.
        expect(page.locator("figure h2")).to_have_count(1)
        page.get_by_label("Find a metric").fill("MOIST")
        self.press("ArrowDown", "Space")
        page.get_by_label("Find a metric").fill("")
        page.get_by_label(AIR, exact=True).check()
        page.get_by_label(SOIL, exact=True).check()
        self.assert_drawn([AIR, SOIL])
        expect(page.locator("[name=from]")).to_have_attribute("placeholder", "2019-04-01 00:00")
        expect(page.locator("[name=to]")).to_have_attribute("placeholder", "2019-06-02 11:00")
        expect(page.locator("summary").last).to_have_text(re.compile(r"4 queries: [\d.]+ m?s on the CPU"))
        self.assertEqual(len(self.download()), 1 + 4 * HOURS)

        page.get_by_label("south field", exact=True).check()
        page.get_by_label("Chart", exact=True).focus()
        self.press("ArrowRight")
        self.assertEqual(
            self.texts("#result tbody tr:nth-child(2) td"), ["south field", AIR, "2019-04-01T01:00:00Z", "11"]
        )
        page.select_option("[name=rows]", "wide")
        expect(page.locator("#result th")).to_have_text(["time", AIR, SOIL])
        page.select_option("[name=rows]", "latest")
        expect(page.locator("#result td:last-child")).to_have_text(["21", "31"])
        page.get_by_label("Table").focus()
        self.press("ArrowRight")
        self.assert_drawn([AIR, SOIL], 0.05)
        self.assertEqual(self.texts("figcaption small"), ["points: 1,500"] * 2)
        self.press("ArrowRight")
        self.assert_drawn([f"{SOIL} against {AIR}"], 0.02)
        self.assertEqual(sum(int(row[-1]) for row in self.download()[1:]), HOURS)

        page.select_option("[name=zone]", "local")
        page.fill("[name=from]", "2019-04-02")
        self.assertEqual(self.press("Enter")["from"], ["2019-04-01T18:30:00Z"])
        page.fill("[name=to]", "2019-02-30")
        self.press("Enter")
        expect(page.locator("[aria-invalid]")).to_have_attribute("name", "to")

    def test_a_chart_zooms_and_pans(self):
        page = self.open()
        self.show(metric=AIR, tag="north field", **{"from": "2019-04-01T00:00:00Z", "to": "2019-04-05T00:00:00Z"})
        box = page.locator(".plot").bounding_box()
        left, middle, y = box["x"] + box["width"] / 4, box["x"] + box["width"] / 2, box["y"] + 50
        page.mouse.move(middle, y)
        hour = int(re.fullmatch(r"2019-04-02 (\d\d):00", self.texts("figcaption small")[0])[1])
        self.assertEqual(self.texts(".legend b"), [str(hour)])

        def drag():
            page.mouse.move(left, y)
            page.mouse.down()
            page.mouse.move(middle, y)
            page.mouse.up()
            return [time[:10] for time in self.times()]

        self.assertEqual(drag(), ["2019-04-01", "2019-04-02"])
        page.go_back()
        expect(page.locator("[name=to]")).to_have_value("2019-04-05 00:00")
        page.locator("#result").focus()
        self.press("ArrowRight", "ArrowRight", "+")
        self.assertEqual(self.times(), ["2019-04-06T00:00:00Z", "2019-04-08T00:00:00Z"])
        page.keyboard.down("Shift")
        self.assertEqual(drag(), ["2019-04-05", "2019-04-07"])
        page.keyboard.up("Shift")
        self.assertNotIn("from", self.press("0"))

    def test_a_lone_point_is_read_and_its_selection_becomes_promql(self):
        page = self.open()
        self.show(metric="up", match='{host="a.b"}')
        page.hover(".plot")
        self.assertEqual(self.texts(".legend b"), ["1"])
        page.get_by_role("radio", name="PromQL").check()
        expect(page.locator("figure h2")).to_have_text(['{"up",host="a.b"}'])

    def test_promql_is_completed_and_its_errors_are_placed(self):
        page = self.open(server.url + "/#mode=promql")
        editor = page.locator("#query")
        for typed, first, text in [
            ("max_o", "max_over_time", "max_over_time("),
            ("temp", AIR, f'max_over_time({{"{AIR}"}}'),
        ]:
            editor.press_sequentially(typed)
            expect(page.locator("#completions span").first).to_have_text(first)
            self.press("Tab")
            expect(editor).to_have_value(text)
        editor.press_sequentially("[1d])")
        self.press("Enter")
        self.assert_drawn([f'max_over_time({{"{AIR}"}}[1d])'])
        self.assertEqual(self.texts(".legend span"), ["north field", "south field"])

        for typed, offered, text in [
            ("up{", ["host"], "up{host"),
            ('up{host=~"', ["a.b"], r'up{host=~"a\\.b"'),
            (f'{{"{SOIL}", tag="sou', ["south field"], f'{{"{SOIL}", tag="south field"'),
            ("sum by (ta", ["tag"], "sum by (tag"),
        ]:
            editor.fill(typed)
            expect(page.locator("#completions span")).to_have_text(offered)
            self.press("ArrowDown", "Enter")
            expect(editor).to_have_value(text)

        # Hourly points are further apart than Prometheus looks back.
        self.show(mode="promql", view="table", rows="latest", query=f'sum({{"{AIR}"}})', to="2019-04-02T03:30:00Z")
        self.assertEqual((self.texts("#result td")[-1], self.texts("#notes p")[-1][-6:]), ("16", "is 2h."))
        editor.fill('1 +\n{"😀"} + rate(up)')
        page.click("#run")
        expect(page.locator("#error")).to_contain_text("Line 2, column 14: rate needs a range vector")
        self.assertEqual((self.texts("#error mark"), editor.evaluate("box => box.selectionStart")), (["up"], 18))

    def test_names_stay_text(self):
        page, shown = self.open(), MARKUP.replace("\u202e", "\\u202e")
        self.show(mode="storage")
        self.assertEqual(self.texts(".totals b")[:2], ["6", "6,002"])
        expect(page.locator("#result")).to_contain_text("The bytes below are estimates")
        page.get_by_role("link", name=shown).first.click()
        expect(page.locator(".legend span")).to_have_text([shown])
        self.assertEqual((self.texts("figure h2"), self.settle()["metric"]), ([shown + " m"], [MARKUP + " m"]))
        page.get_by_label("Table").check()
        row = ["2019-04-01T00:00:00Z", str(2**64 - 1)]
        expect(page.locator("#result td")).to_have_text([shown, shown + " m", *row])
        self.assertEqual(self.download()[1], [f"'{MARKUP}", f"'{MARKUP} m", *row])
        self.show(metric=AIR, match=MARKUP)
        self.assertEqual(self.texts("#error pre"), [MARKUP])
        self.show(metric=AIR, match='tag="é",x=7')
        self.assertEqual((self.texts("#error mark"), page.get_attribute("[aria-invalid]", "name")), (["7"], "match"))
        self.assertEqual((page.locator("img").count(), page.title()), (1, "tsdb"))

        # A build without the chart library serves an empty file in its place.
        page.route("**/dygraph.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
        self.show(metric=AIR)
        page.reload()
        expect(page.locator("#error")).to_contain_text("built without the chart library")
        page.get_by_label("Table").check()
        expect(page.locator("#result tbody tr")).to_have_count(500)

    def test_a_phone_shows_the_chart_and_pinches_it(self):
        size = {"width": 360, "height": 740}
        page = self.open(viewport=size, is_mobile=True, has_touch=True, color_scheme="dark")
        for state in {"mode": "storage"}, {"mode": "promql", "query": "up"}, {"metric": AIR, "view": "table"}:
            self.show(**state)
            self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), size["width"], state)
        self.show(metric=AIR)
        self.assert_drawn([AIR])
        box, touches = page.locator(".plot").bounding_box(), page.context.new_cdp_session(page)
        self.assertLess(box["y"] + box["height"], size["height"])
        for kind, places in (
            ("touchStart", [180, 220]),
            ("touchMove", [150, 250]),
            ("touchMove", [100, 300]),
            ("touchEnd", []),
        ):
            fingers = [{"x": x, "y": box["y"] + 50, "id": i} for i, x in enumerate(places)]
            touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        page.wait_for_url("**/*from=*")
        start, end = self.times()
        self.assertTrue("2019-04-20" < start < "2019-04-30" < "2019-05-03" < end < "2019-05-13", (start, end))

    def test_the_token_is_asked_for_behind_a_proxy_and_stays_out_of_links(self):
        with tempfile.NamedTemporaryFile("w") as file:
            print(TOKEN, file=file, flush=True)
            with Server("--read-token-file", file.name, db=server.db) as guarded, site(guarded) as port:
                url = f"http://proxy.test:{port}/tsdb/"
                page = self.open(f"{url}?p={TOKEN}#{urlencode({'metric': SOIL})}")
                for token in "wrong", TOKEN:
                    expect(page.locator("dialog .problem")).to_be_visible(visible=token == TOKEN)
                    page.get_by_label("Token", exact=True).fill(token)
                    page.keyboard.press("Enter")
                self.assert_drawn([SOIL])
                page.reload()
                self.assert_drawn([SOIL])

                links = []
                page.on("dialog", lambda dialog: (links.append(dialog.default_value), dialog.dismiss()))
                page.click("#share")
                self.assertEqual(links, [f"{url}#mode=series&view=chart&{urlencode({'metric': SOIL})}"])
                self.assertNotIn("s3cret", page.url)
                page.close()

    def test_other_sites_can_link_to_the_page_and_read_nothing(self):
        attempt = "([url, init]) => fetch(url, init).then(answer => answer.status, () => 'blocked')"
        with site(server) as port:
            page = self.open(f"http://other.test:{port}/")
            before, route, own = server.points(), "/api/v1/tsdb/series", {"headers": {"Tsdb-Page": "1"}}
            for init in {}, own:
                self.assertEqual(page.evaluate(attempt, [server.url + route, init]), "blocked")
            page.evaluate(attempt, [server.url + "/write", {"method": "POST", "mode": "no-cors", "body": "m v=1"}])
            self.assertEqual(server.points(), before)
            # This is where DNS rebinding leads: to a name of the site's, for the proxy or for the server.
            self.assertEqual(page.evaluate(attempt, ["/tsdb" + route, own | {"method": "POST"}]), 403)
            page.evaluate("url => location = url", f"{server.url}/#metric=up")
            expect(page.locator("figure h2")).to_have_text(["up"])
        self.assertEqual(page.goto(f"http://other.test:{server.port}/").status, 403)


if __name__ == "__main__":
    if not CHROMIUM:
        print("Skipped: it needs Chromium, and Python's playwright")
        sys.exit(SKIPPED)
    main()
