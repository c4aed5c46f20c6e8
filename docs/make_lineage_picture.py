"""Writes lineage.svg from the lineage page of the example warehouse. It needs Chromium, as the page's tests do."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from kettle_bridge.lineage import Lineage  # noqa: E402
from tests.lineage.browser import Page, start_chromium  # noqa: E402

_VIEW = "#view=steps&feed=load_sales.ktr"
# A picture has no style sheet, so each element takes its colours and font along.
_AS_A_PICTURE = """
const kept = ["fill", "stroke", "stroke-width", "stroke-dasharray", "opacity"];
const parts = [...canvas.querySelectorAll("path, rect, circle, text, .card")];
const styles = parts.map((part) => {
  const style = getComputedStyle(part);
  const names = part.tagName === "text" ? ["fill", "font-size", "font-weight"] : kept;
  return names.map((name) => `${name}:${style.getPropertyValue(name)}`).join(";");
});
parts.forEach((part, at) => part.setAttribute("style", styles[at]));
const { x, y, width, height } = byId("scene").getBBox();
const box = { x: x - 16, y: y - 16, width: width + 32, height: height + 32 };
byId("scene").removeAttribute("transform");
const size = { viewBox: Object.values(box).join(" "), width: box.width, "font-family": "Verdana, sans-serif" };
const picture = svg("svg", size, svg("rect", { ...box, fill: "#f8f9fb" }), [...canvas.children]);
return new XMLSerializer().serializeToString(picture);
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, start_chromium() as driver:
        Lineage.analyze(ROOT / "examples" / "warehouse").write(file := Path(folder, "page.html"))
        screen = {"width": 1700, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        page = Page(driver, file.as_uri() + _VIEW)
        page.click(".row.made text", "amount_cents")
        (ROOT / "docs" / "lineage.svg").write_text(driver.execute_script(_AS_A_PICTURE) + "\n", "utf-8")


if __name__ == "__main__":
    main()
