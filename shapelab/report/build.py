"""Turn stored runs into the report's files."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from shapelab.report import contents, formats
from shapelab.report.folder import PAGE, replace_report
from shapelab.report.plot import Plot, paper_style
from shapelab.report.run import Run


def write_report(runs: Sequence[Run], out: Path) -> list[str]:
    """Write the report on these runs to `out`, and return the files' paths within it."""
    files: dict[str, bytes] = {}
    with paper_style():
        sections = [("overview", "Overview", _render(contents.overview(runs), files))]
        sections += [(f"run-{r.slug}", r.label, _render(contents.of_run(r), files)) for r in runs]
    environment = Environment(
        loader=PackageLoader("shapelab.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    page = environment.get_template("page.html").render(runs=runs, sections=sections)
    files[PAGE] = page.encode()
    replace_report(out, files)
    return list(files)


def _render(items: Iterable[contents.Item], files: dict[str, bytes]) -> list[dict[str, Any]]:
    """Add the items' files to `files`, and return what the page needs of each."""
    blocks: list[dict[str, Any]] = []
    for item in filter(None, items):
        if isinstance(item, str):
            blocks.append({"remark": item})
            continue
        block: dict[str, Any] = {"title": item.title, "note": item.note}
        if isinstance(item, Plot):
            stem, rendered = f"figures/{item.name}", item.render()
            block["png"] = b64encode(rendered["png"]).decode()
            block["width"] = round(item.figure.get_figwidth() * 125)
        else:
            stem, rendered = f"tables/{item.name}", formats.render(item)
            block["table"] = item
        files |= {f"{stem}.{ending}": content for ending, content in rendered.items()}
        blocks.append(block | {"stem": stem, "endings": list(rendered)})
    return blocks
