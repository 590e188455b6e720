"""The script and the style sheet that JupyterLab and the book share."""

from pathlib import Path

from flexreg_lab.plots.style import COLOURS

FOLDER = Path(__file__).parent / "static"
DARK_PAGES = 'html[data-theme="dark"] .explorer, body[data-jp-theme-light="false"] .explorer'


def script(host: str) -> str:
    """The renderer, followed by the code that drives it: "live" or "stored"."""
    return "\n".join((FOLDER / f"{name}.js").read_text("utf-8") for name in ("draw", host))


def stylesheet() -> str:
    """The layout, and the house colours for light and dark pages. Paper is always light."""
    light, dark = (
        " ".join(f"--{name}: {pair[theme]};" for name, pair in COLOURS.items()) for theme in (0, 1)
    )
    layout = (FOLDER / "explorer.css").read_text("utf-8")
    return f".explorer {{ {light} }}\n@media screen {{ {DARK_PAGES} {{ {dark} }} }}\n{layout}"
