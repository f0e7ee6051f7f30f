import ast
from collections import Counter
from pathlib import Path

SOURCES = list((Path(__file__).parents[1] / "kdviewer").rglob("*.py"))


def test_no_class_name_is_defined_twice():
    nodes = (node for path in SOURCES for node in ast.walk(ast.parse(path.read_bytes())))
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))

    assert [name for name, count in counts.items() if count > 1] == []


def test_no_package_is_a_heap_of_modules():
    counts = Counter(path.parent for path in SOURCES if path.stem != "__init__")

    assert [folder for folder, count in counts.items() if count >= 15] == []
