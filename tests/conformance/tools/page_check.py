"""Open the pages of `profile --html` and `lds --html` in Chromium, and use them by keyboard. It needs `playwright`.

    page_check.py --gcnsim target/release/gcnsim [--picture docs/profile.png]
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

KERNELS = Path(__file__).parents[2] / "suite" / "advice" / "conflicts.cl"
HOSTILE = "</script><img src=x onerror=alert(1)> <!-- /*SCRIPT*/ &amp;"
CHOSEN = '[aria-selected="true"]'


def use(page: Page, gcnsim: str, folder: Path, picture: str | None) -> None:
    def show(*words: str) -> None:
        subprocess.run([gcnsim, *words, "--html", "page.html"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        page.goto((folder / "page.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page is wider than the screen"

    launch = ["--kernel", "transpose", "--groups", "256", "--local", "256", "--arg", "f32[262144]", "--arg", "f32[262144]"]
    shutil.copy(KERNELS, folder / "k.cl")
    show("profile", "k.cl", *launch)
    expect(page.locator(f"#source {CHOSEN}")).to_contain_text("= tile[x][row];")
    expect(page.locator("#notes")).to_contain_text("local float tile[32][32 + ")
    expect(page.locator("#banks caption").first).to_contain_text("32 cycles")
    expect(page.locator("#legend li").first).to_be_visible()
    if picture:
        page.screenshot(path=picture, full_page=True)
    page.keyboard.press("Home")
    expect(page.locator("#banks")).to_contain_text("Choose an LDS access")
    page.keyboard.press("c")
    expect(page.locator(f"#rows {CHOSEN}")).to_contain_text("ds_read")
    page.keyboard.press("Shift+Tab")
    for _ in range(3):
        page.keyboard.press("ArrowUp")
    expect(page.locator(f"#rows {CHOSEN}")).to_contain_text("ds_write")
    whole = page.locator("#window").inner_text()
    page.locator("#timeline").press("+")
    expect(page.locator("#window")).not_to_have_text(whole)

    (folder / "<b>.cl").write_text(KERNELS.read_text().replace("= tile[x][row];", f"= tile[x][row]; // {HOSTILE}"))
    show("profile", "./<b>.cl", *launch, "--what-if", "0")
    expect(page.locator(f"#source {CHOSEN}")).to_contain_text(HOSTILE)
    expect(page.locator("img, b")).to_have_count(0)

    body = "v_add_u32 v2, v2, v0\n" * 4 + "ds_read_b32 v3, v1\n"
    (folder / "long.s").write_text(f"v_lshlrev_b32 v1, 3, v0\n{body * 2000}s_endpgm\n")
    show("profile", "long.s", "--dynamic-lds", "1024", "--what-if", "0")
    start = time.perf_counter()
    page.reload()
    page.keyboard.press("End")
    expect(page.locator(f"#rows {CHOSEN}")).to_contain_text("s_endpgm")
    print(f"10,000 instructions: loaded and at the end in {time.perf_counter() - start:.2f} s")
    assert page.locator("#rows .row").count() < 100, "rows that are out of view have elements"

    show("lds", "--op", "ds_read_b32", "--address", "lane*stride", "--sweep", "stride=4,8,64")
    expect(page.locator("#banks caption").first).to_contain_text("16 cycles")
    page.keyboard.press("Home")
    expect(page.locator("#banks caption").first).to_contain_text("no conflict")
    show("lds", "--tile", "32x32", "--access", "ds_read_b32:lane%32:lane/32")
    expect(page.locator("#rows")).to_contain_text("row * 33 + col")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gcnsim", required=True, type=Path)
    parser.add_argument("--picture", help="save the first page as a PNG file")
    arguments = parser.parse_args()
    errors: list[str] = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        use(page, str(arguments.gcnsim.resolve()), Path(folder), arguments.picture)
    assert not errors, errors
    print("the pages work, with nothing in the console")


if __name__ == "__main__":
    main()
