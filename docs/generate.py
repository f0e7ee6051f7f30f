"""Write the manual's page of parameters from their declarations."""

from itertools import groupby
from pathlib import Path

from kdviewer.features.auto import resolve_auto
from kdviewer.pages.settings import AppSettings
from kdviewer.params.declare import Parameter, parameters_of

DOCS = Path(__file__).parent
_INTRODUCTION = """# Parameters

Each is a control in the window, a flag such as `--gradient.gamma 7`, and a field of a workspace.
*Papers* gives their value where the default departs from it. `auto` follows the training images,
by [these rules](recognition.md#automatic-values). The pages and `describe` take the value in
brackets. `docs/generate.py` writes this page from the declarations.
"""


def _row(path: str, declared: Parameter) -> str:
    span = declared.choices or [f"{declared.low:,.10g} to {declared.high:,.10g}"] * (
        not declared.text
    )
    allowed = ", ".join(map(str, [*span, *(word for word in declared.words if word != "auto")]))
    default, resolved = declared.default, resolve_auto(AppSettings()).get(path)
    default = default if resolved == default else f"{default} ({resolved})"
    paper = "" if declared.paper is None else declared.paper
    meaning = declared.help.replace("|", r"\|")
    return f"| `{path}` | {default} | {paper} | {allowed} | {meaning} |"


def parameters_page() -> str:
    lines = [_INTRODUCTION]
    for group, items in groupby(
        parameters_of(AppSettings).items(), lambda item: item[0].split(".")[0]
    ):
        lines += [
            f"## {group}\n",
            "| Path | Default | Papers | Allowed | Meaning |\n|---|---|---|---|---|",
        ]
        lines += [*(_row(*item) for item in items), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    (DOCS / "parameters.md").write_text(parameters_page(), "utf-8")
