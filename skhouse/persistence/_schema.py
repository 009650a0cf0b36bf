"""Edit the description of the objects in a skops archive."""

import io
import json
import sys
import zipfile
from collections.abc import Callable
from typing import IO, Any

Node = dict[str, Any]


def rewrite(file: IO[bytes], edit: Callable[[Node], Node]) -> io.BytesIO:
    """A compressed copy of the archive, with `edit` applied to each node, the inner ones first."""

    def visit(entry: Node) -> Node:
        return edit(entry) if isinstance(entry.get("__loader__"), str) else entry

    copy = io.BytesIO()
    with (
        zipfile.ZipFile(file) as source,
        zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=visit)).encode()
            target.writestr(name, content)
    return copy


def public_name(module: str, name: str) -> str:
    """The shortest import path of one of skhouse's objects, which stays when its module moves."""
    parts, item = module.split("."), getattr(sys.modules.get(module), name, None)
    if parts[0] == "skhouse" and item is not None:
        packages = (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))
        module = next(p for p in packages if getattr(sys.modules[p], name, None) is item)
    return f"{module}.{name}"


def name_of(node: Node) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def with_name(node: Node, name: str) -> Node:
    module, _, attribute = name.rpartition(".")
    return node | {"__module__": module, "__class__": attribute}


def with_public_name(node: Node) -> Node:
    if not str(node.get("__module__")).startswith("skhouse."):
        return node
    return with_name(node, public_name(node["__module__"], node["__class__"]))
