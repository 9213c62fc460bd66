"""Write docs/functions.md from the docstrings: `python -m docs.list_functions`.

A docstring's first paragraph is the summary, and one that starts with "Differs:" is a difference from NumPy.
"""

import inspect
import pathlib

import pywebgl as pw

HEAD = """# Functions

Generated from the docstrings by `python -m docs.list_functions`. The last column adds to the
[differences that hold everywhere](arrays.md#differences-from-numpy).
"""
# Each section and the modules that it lists. What is left goes under the last.
SECTIONS = {
    "Making arrays": ("convert", "creation", "typeinfo"),
    "Shape and order": ("views", "joining", "repeating", "padding", "diagonals"),
    "Indexing": ("gathering", "scattering"),
    "Elementwise": ("elementwise",),
    "Reductions": ("reductions", "statistics", "quantiles", "exponentials", "cumulative", "equality"),
    "Sorting, searching and counting": ("sorting", "searching", "sets", "binning"),
    "Products": ("products", "einsum", "norms"),
    "Random numbers": ("random",),
    "Beyond NumPy": (),
}


def public_functions():
    """Each function with its names: synonyms share a row."""
    found = {}
    for prefix, module in {"": pw, "linalg.": pw.linalg, "random.": pw.random}.items():
        for name in sorted(module.__all__):
            if inspect.isfunction(function := getattr(module, name)):
                found.setdefault(function, []).append(prefix + name)
    return found


def section_of(function):
    module = function.__module__.removeprefix("pywebgl.").removeprefix("_arrays.").partition(".")[0]
    return next((title for title, modules in SECTIONS.items() if module in modules), list(SECTIONS)[-1])


def row(function, names):
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    paragraphs = [" ".join(text.split()) for text in inspect.getdoc(function).split("\n\n")]
    differences = [text.removeprefix("Differs: ") for text in paragraphs if text.startswith("Differs: ")]
    first, *synonyms = sorted(names, key=lambda name: name != function.__name__)
    cells = [
        ", ".join(f"`{text}`" for text in [f"{first}{inspect.Signature(parameters)}", *synonyms]),
        paragraphs[0],
        " ".join(differences),
    ]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def page():
    text = HEAD
    for title in SECTIONS:
        text += f"\n## {title}\n\n| Function | Result | Difference from NumPy |\n|---|---|---|\n"
        text += "".join(row(*item) for item in public_functions().items() if section_of(item[0]) == title)
    return text


if __name__ == "__main__":
    pathlib.Path(__file__).with_name("functions.md").write_text(page(), "utf-8")
