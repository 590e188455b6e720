"""Runs in each page's kernel before its first cell: how results are to be shown in the book."""


def _prepare_kernel() -> None:
    import matplotlib
    import numpy as np
    from IPython import get_ipython
    from matplotlib_inline.config import InlineBackend

    from flexreg_lab.explorers import Explorer
    from flexreg_lab.plots import use_style

    shell = get_ipython()
    backend = InlineBackend.instance(parent=shell)
    backend.figure_formats = {"svg"}
    backend.print_figure_kwargs = {"dpi": 200, "bbox_inches": None, "metadata": {"Date": None}}
    use_style()
    matplotlib.rcParams.update({"svg.hashsalt": "book", "savefig.transparent": True})
    matplotlib.rcParams["figure.facecolor"] = "none"
    np.set_printoptions(legacy="1.25")  # True and 0.5, not np.True_ and np.float64(0.5)
    shell.display_formatter.mimebundle_formatter.for_type(
        Explorer, lambda explorer: {"text/html": explorer.to_html()}
    )


_prepare_kernel()
