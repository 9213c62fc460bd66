"""Write docs/api.md from the docstrings, and pin new public names: `python -m docs.write_reference`."""

import inspect
import re
from pathlib import Path

from .public_surface import MODULES, Entry, entries, promises

REFERENCE = Path(__file__).with_name("api.md")
PINNED = Path(__file__).parents[1] / "tests" / "design" / "public_names.txt"

HEAD = """# API reference

Generated from the docstrings by `python -m docs.write_reference`. Other names are private.
"Differs" adds to the [differences from NumPy that hold everywhere](arrays.md#differences-from-numpy).

```python
import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import fft, linalg, models, nn, onnx, optim, random
from pywebgl.nn import init, utils
from pywebgl.nn.utils import parametrizations, parametrize, rnn
from pywebgl.optim import lr_scheduler
```
"""
# The sections of `pw`, each with the private modules that it lists. What is left goes under the last.
SECTIONS = {
    "The array": ("array", "inspection"),
    "Making arrays": ("convert", "creation", "patterns"),
    "Shape and order": ("views", "manipulation", "editing"),
    "Indexing": ("indexing", "grids", "selection"),
    "Elementwise": ("elementwise", "formulas", "applying"),
    "Reductions and statistics": (
        "reductions",
        "cumulative",
        "statistics",
        "nan_statistics",
        "joint_statistics",
    ),
    "Sorting, searching and sets": ("sorting", "sets"),
    "Products": ("products", "einsum", "vectors"),
    "Calculus and polynomials": ("calculus", "polynomials"),
    "Types and constants": ("constants", "dtypes"),
    "Compiling and gradients": ("_transforms",),
    "Kernels, pictures and files": ("_kernel", "_images", "_safetensors", "files"),
    "Backends and errors": (),
}


def section_of(entry: Entry) -> str:
    if entry.module != "pw":
        return f"`{MODULES[entry.module]}`"
    path = "constants" if entry.kind == "value" else entry.item.__module__
    module = path.removeprefix("pywebgl.").removeprefix("_arrays.").partition(".")[0]
    return next((title for title, modules in SECTIONS.items() if module in modules), list(SECTIONS)[-1])


def call(entry: Entry) -> str:
    return f"{'await ' * entry.is_async}{entry.name.removesuffix('.__call__')}{entry.signature}"


def description(entry: Entry, members: list[Entry]) -> str:
    text = " ".join((inspect.getdoc(entry.item) or "").split()).replace("Differs:", "**Differs:**")
    for member in filter(is_the_call, members):
        if member.item.__doc__ or member.signature not in ("(input)", "(*args, **kwargs)"):
            text += f" Called with `{member.signature}`. {' '.join((member.item.__doc__ or '').split())}"
    named = set(re.findall(r"\w+", f"{entry.signature} {' '.join(re.findall('`[^`]*`', text))}"))
    attributes = [member.name.partition(".")[2] for member in members if member.kind == "attribute"]
    unnamed = [f"`{name}`" for name in attributes if name not in named]
    if unnamed and entry.module != "nn":  # layers have PyTorch's attributes
        text += f" Has {', '.join(unnamed)}."
    if entry.kind == "returned":
        text += " The class is not exported."
    return " ".join(text.split())


def is_the_call(member: Entry) -> bool:
    """A class's own docstring says what calling its objects does."""
    return member.name.endswith((".forward", ".__call__"))


def sections() -> dict[str, list[tuple[list[str], str]]]:
    """Each section's rows. Synonyms, and classes that share a method, share a row."""
    found: dict[str, dict[object, tuple[list[str], str]]] = {title: {} for title in SECTIONS}
    everything = entries()
    for entry in everything:
        if "." not in entry.name:
            rows = found.setdefault(section_of(entry), {})
        if entry.kind == "value" and entry.module != "pw":
            rows[entry.name] = [entry.name], "NumPy's own."
        elif entry.kind == "value":
            text = "NumPy's types, numbers, settings and index tricks. `ndarray` is `Array`."
            rows.setdefault("values", ([], text))[0].append(entry.name)
        elif entry.kind != "attribute" and not is_the_call(entry):
            members = [
                e for e in everything if e.module == entry.module and e.name.startswith(f"{entry.name}.")
            ]
            names = rows.setdefault(entry.item, ([call(entry)], description(entry, members)))[0]
            if names[0] != call(entry):
                names.append(entry.name)
    return {title: list(rows.values()) for title, rows in found.items()}


def page() -> str:
    tables = sections()
    anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in tables]
    text = HEAD + "\n" + " ·\n".join(map("[{}](#{})".format, tables, anchors)) + "\n"
    for title, rows in tables.items():
        text += f"\n## {title}\n\n| Name | |\n|---|---|\n"
        for names, about in rows:
            cells = ", ".join(f"`{name}`" for name in names), about
            text += "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"
    return text


def pin_new_names() -> None:
    """A line that is there stays as it is, so a broken promise still fails its test."""
    pinned = {re.match(r"[\w.]+", line)[0]: line for line in PINNED.read_text("utf-8").splitlines()}
    PINNED.write_text("".join(f"{line}\n" for line in (promises() | pinned).values()), "utf-8")


if __name__ == "__main__":
    REFERENCE.write_text(page(), "utf-8")
    pin_new_names()
