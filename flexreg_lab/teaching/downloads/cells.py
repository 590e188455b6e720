"""Reads a notebook's cells, and nothing else: its metadata and its outputs count for nothing."""

import json
import re
from typing import Any, TypedDict
from urllib.parse import unquote

from flexreg_lab.teaching.downloads.uploads import Unusable, Upload, is_notebook

MAX_CELLS = 2000


class Cell(TypedDict):
    cell_type: str
    source: str


def read_cells(upload: Upload) -> list[Cell]:
    """The cells of a notebook saved by any editor, under any name. Raises `Unusable`."""
    data = upload.read()
    if not data.strip():
        raise Unusable("empty", "The file is empty.")
    if data.startswith(b"%PDF"):
        raise Unusable("not a notebook", "It is a PDF. Only the .ipynb file can be marked.")
    try:
        cells = [_cell(cell) for cell in json.loads(data, strict=False)["cells"]]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        if not is_notebook(upload.path):
            raise Unusable("not a notebook", "Only an .ipynb file can be marked.") from None
        reason = error if isinstance(error, ValueError) else "it has no list of cells"
        raise Unusable("corrupt", f"It cannot be read as a notebook: {reason}.") from None
    if len(cells) > MAX_CELLS:
        raise Unusable("too large", f"It has more than {MAX_CELLS:,} cells.")
    if not any(cell["source"].strip() for cell in cells):
        raise Unusable("empty", "The notebook has nothing in it.")
    return cells


def _cell(cell: dict[str, Any]) -> Cell:
    source = "".join(cell.get("source") or "").replace("\r\n", "\n")
    attached = cell.get("attachments") or {}

    def embed(link: re.Match[str]) -> str:
        """A photograph of a derivation is kept beside the text that shows it. Put it in, once."""
        for kind, image in attached.pop(unquote(link[1]), {}).items():
            return f"(data:{kind};base64,{''.join(''.join(image).split())})"
        return link[0]

    source = re.sub(r"\(attachment:([^()]+)\)", embed, source)
    return {"cell_type": str(cell.get("cell_type", "code")), "source": source}
