"""An explorer with a kernel behind it."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from explorer_gallery import gallery
from playwright.sync_api import expect

from flexreg_lab.explorers import Choice
from flexreg_lab.explorers.encoding import encode
from flexreg_lab.explorers.live import live_widget


def test_showing_an_explorer_computes_one_frame():
    explorer, calls = gallery(), []
    draw = explorer.draw
    explorer.draw = lambda **values: calls.append(values) or draw(**values)
    assert "application/vnd.jupyter.widget-view+json" in explorer._repr_mimebundle_()
    assert calls == [{"power": 2, "family": "power"}]


def test_a_failure_is_shown_and_then_cleared():
    explorer = gallery()
    explorer.controls["family"] = Choice("Family", ["power", "wave", "broken"])
    _, family, picture = live_widget(explorer).children
    family.value = 2
    assert picture.error == "ArithmeticError: no such curve"
    family.value = 1
    assert (picture.error, picture.encoded) == ("", encode([explorer.frame(family="wave")]))


@pytest.fixture
def lab(tmp_path, chromium_path):
    """The address of a notebook in a JupyterLab of the test's own."""
    cell = nbformat.v4.new_code_cell("from explorer_gallery import gallery\ngallery()")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "a.ipynb")
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR")
    settings = dict.fromkeys(folders, str(tmp_path / "jupyter")) | {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "JUPYTER_TOKEN": secrets.token_hex(),
    }
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | settings) as server:
        try:
            record = tmp_path / "jupyter" / f"jpserver-{server.pid}.json"
            while server.poll() is None and not (record.exists() and record.stat().st_size):
                time.sleep(0.1)
            url = json.loads(record.read_text())["url"]
            yield f"{url}lab/tree/a.ipynb?token={settings['JUPYTER_TOKEN']}"
        finally:
            server.terminate()


def test_a_slider_in_jupyterlab_calls_python(page, lab):
    page.set_default_timeout(90_000)
    page.goto(lab)
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-Cell .cm-content").first.press("Control+Enter")
    readouts = page.locator(".explorer-readouts")
    expect(readouts).to_have_text("Setting: power 2", timeout=90_000)
    before = page.locator(".explorer-picture").inner_html()
    page.locator(".noUi-handle").press("ArrowRight")
    expect(readouts).to_have_text("Setting: power 3", timeout=30_000)
    assert page.locator(".explorer-picture").inner_html() != before
