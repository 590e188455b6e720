"""Inside the package, imports point one way: from a later layer to an earlier one."""

import ast
from pathlib import Path

import flexreg_lab

PACKAGE = Path(flexreg_lab.__file__).parent
LAYERS = [
    {"datasets"},
    {"plots"},
    {"bases"},
    {"design"},
    {"fitting"},
    {"kernel", "linear", "additive", "quantile"},
    {"explorers"},
    {"questions"},
    {"teaching"},
    {"cli"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_to_earlier_layers():
    crossings = set()
    for path in PACKAGE.rglob("*.py"):
        source = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for module in imported_modules(path):
            package, _, rest = module.partition(".")
            target = rest.partition(".")[0]
            if package == "flexreg_lab" and source in DEPTH and target != source:
                crossings.add((source, target))
    assert crossings
    assert {(a, b) for a, b in crossings if DEPTH.get(b, len(LAYERS)) >= DEPTH[a]} == set()


def test_every_part_of_the_package_has_a_layer():
    parts = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} - {"__init__", "__main__"} <= set(DEPTH)
