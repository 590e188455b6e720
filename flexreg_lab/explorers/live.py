"""An explorer in JupyterLab: ipywidgets calls its function whenever a control moves."""

from typing import TYPE_CHECKING, Any

import anywidget
import ipywidgets
import traitlets

from flexreg_lab.explorers.assets import script, stylesheet
from flexreg_lab.explorers.controls import Choice, Control
from flexreg_lab.explorers.encoding import encode

if TYPE_CHECKING:
    from flexreg_lab.explorers.explorer import Explorer


class Picture(anywidget.AnyWidget):
    """One encoded frame, drawn by the same script as in the book."""

    _esm = script("live")
    _css = stylesheet()
    alt = traitlets.Unicode().tag(sync=True)
    encoded = traitlets.Dict().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)


def _input(control: Control) -> ipywidgets.ValueWidget:
    options = [(name, position) for position, name in enumerate(control.names)]
    shared = {"options": options, "value": control.start, "description": control.label}
    style = {"description_width": "12em"}
    if isinstance(control, Choice):
        buttons = style | {"button_width": "auto"}
        return ipywidgets.ToggleButtons(**shared, style=buttons, layout={"display": "flex"})
    return ipywidgets.SelectionSlider(**shared, style=style, layout={"width": "min(95%, 44em)"})


def live_widget(explorer: "Explorer") -> ipywidgets.VBox:
    """The explorer's controls, above its picture."""
    inputs = {name: _input(control) for name, control in explorer.controls.items()}
    picture = Picture(alt=explorer.alt, encoded=encode([explorer.frame()]))

    def redraw(_: Any) -> None:
        values = {name: explorer.controls[name].values[inputs[name].value] for name in inputs}
        try:
            picture.encoded, picture.error = encode([explorer.frame(**values)]), ""
        except Exception as error:  # Or it would go to a hidden log, leaving a stale picture.
            picture.error = f"{type(error).__name__}: {error}"

    for widget in inputs.values():
        widget.observe(redraw, names="value")
    return ipywidgets.VBox([*inputs.values(), picture])
