"""A student's first minutes, in a real JupyterLab started by `flexreg lab`."""

import json
import os
import secrets
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

NOTEBOOK = "09-penalised-splines.ipynb"
PATIENCE = 60_000  # ms


@pytest.fixture
def notebook_url(browser, tmp_path):
    """Serve a fresh copy of the exercises on loopback, with none of the user's own settings."""
    config, runtime, token = tmp_path / "config", tmp_path / "runtime", secrets.token_hex()
    plugins = config / "lab/user-settings/@jupyterlab"
    settings = {
        config / "jupyter_server_config.json": {
            "ServerApp": {"ip": "127.0.0.1", "port": 0, "allow_root": True},
            "LabApp": {
                "open_browser": False,
                "news_url": None,
                "extension_manager": "readonly",
                "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            },
        },
        # Keep every cell in the page, not only those in view.
        plugins / "notebook-extension/tracker.jupyterlab-settings": {"windowingMode": "none"},
        plugins / "apputils-extension/notification.jupyterlab-settings": {"fetchNews": "false"},
    }
    for path, content in settings.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
    environment = os.environ | {
        "JUPYTER_CONFIG_DIR": str(config),
        "JUPYTER_DATA_DIR": str(tmp_path / "data"),
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTER_TOKEN": token,
        "IPYTHONDIR": str(tmp_path / "ipython"),
    }
    command = [sys.executable, "-c", "from flexreg_lab.cli import app; app()", "lab"]
    server = subprocess.Popen(command, cwd=tmp_path, env=environment)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while not list(runtime.glob("jpserver-*-open.html")):  # written once it is listening
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.1)
        port = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/{NOTEBOOK}?token={token}"
    finally:
        server.terminate()
        server.wait()


def answer(page, name, code):
    """Type over the cell that defines `name`, and run it and its check."""
    cell = page.locator(".jp-CodeCell", has_text=f"def {name}(")
    cell.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(code)
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    return page.locator(".jp-CodeCell", has_text=f'tutor.check("{name}")').locator(".jp-OutputArea")


def run_all(page, url):
    page.set_default_timeout(PATIENCE)
    page.goto(url)
    page.get_by_text("(ipykernel) | Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu [data-command='runmenu:run-all']").click()
    expect(page.get_by_text("self-checked marks")).to_contain_text("0 of", timeout=PATIENCE)


def test_a_student_moves_a_slider_and_checks_an_answer(page, notebook_url):
    run_all(page, notebook_url)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
    assert page.locator(".jp-CodeCell").first.bounding_box()["height"] < 80  # the data is folded

    explorer = page.locator(".jp-OutputArea", has=page.locator(".noUi-handle")).first
    degrees_of_freedom = "Effective degrees of freedom: 1.0"
    expect(explorer).to_contain_text("Effective degrees of freedom", timeout=PATIENCE)
    expect(explorer).not_to_contain_text(degrees_of_freedom)
    track = explorer.locator(".noUi-base")
    far_end = {"x": track.bounding_box()["width"] - 2, "y": 1}
    explorer.locator(".noUi-handle").drag_to(track, target_position=far_end, force=True)
    expect(explorer).to_contain_text(degrees_of_freedom, timeout=PATIENCE)  # only the mean is left

    code = "def differences(size, order):\n    return np.diff(np.eye(size), order, axis={})"
    check = answer(page, "differences", code.format(1))
    expect(check).to_contain_text("Your matrix is transposed", timeout=PATIENCE)
    expect(check.get_by_text("Hint 2 of 2")).to_be_hidden()
    check.get_by_text("Hint 1 of 2").click()
    expect(check.get_by_text("Hint 2 of 2")).to_be_visible()

    check = answer(page, "differences", code.format(0))
    expect(check).to_contain_text("Correct", timeout=PATIENCE)
    expect(check).to_contain_text("2 of 2 marks")
    assert [problem for problem in page.problems if "outside request" in problem] == []
