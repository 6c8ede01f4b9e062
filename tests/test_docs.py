"""Run what the README and the docs show, each page in an empty folder beside data/ and configs/.

Python blocks run as they are, and so do the `shapelab` lines of `sh` blocks, except that training
takes fewer rows and folds and figures are not drawn. YAML must be a valid config or part of one. It
is saved if its first line is `# name.yaml`. A comment on the line before a block changes this:

    <!-- test: skip, REASON -->       only parse the commands, and validate their configs
    <!-- test: --set KEY=VALUE -->    add these options to `train` and `sweep`
    <!-- test: exit 1 -->             the last command ends with this status
"""

import re
import shlex
import shutil
from pathlib import Path
from textwrap import dedent

import pytest
from typer.main import get_command

from shapelab.cli.app import app
from shapelab.config.loading import examples, load_config
from shapelab.config.schema import Config
from shapelab.config.yaml_text import parse_yaml
from shapelab.core.errors import InputError

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- test: ([^\n]*) -->\n)?^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
MAKEFILES = "".join(path.read_text() for path in [ROOT / "Makefile", *ROOT.glob("*.mk")])

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def cheaper(name):
    """Options that make a config's run short."""
    config = load_config(name).config
    keys = ["evaluation.bootstrap=0", "baselines=null"]
    if config.model.selects:
        keys += ["model.n_universal_rounds=10", "model.n_specific_rounds=10"]
        keys += ["stability.repeats=3"] * bool(config.stability)
    else:
        keys += ["evaluation.folds=2", "evaluation.constraint_costs=false"]
    if not config.data.simulation:
        keys += [f"data.max_rows={40 if config.data.smiles else 400}"]
    return [f"--set={key}" for key in keys]


def check_yaml(text):
    if name := re.match(r"# (\S+\.yaml)\n", text):
        Path(name[1]).write_text(text, encoding="utf-8")
    faults = []
    for kind in ("lattice", "bouts"):
        rest = {"data": {"path": "t.csv", "target": "y"}, "model": {"kind": kind}}
        try:
            return Config.parse(rest | parse_yaml(text, "the block"), "the block")
        except InputError as fault:
            faults.append(str(fault))
    pytest.fail("\n".join([text, *faults]))


def run_line(shapelab, words, note, status):
    command, *arguments = words[: words.index(">")] if ">" in words else words
    if note.startswith("skip"):
        parsed = get_command(app).commands[command].make_context(command, arguments).params
        if "config" in parsed:
            load_config(parsed["config"], parsed["overrides"] or [])
        return
    if command in ("train", "sweep"):
        added = shlex.split(note) if note.startswith("--") else []
        arguments = [*cheaper(arguments[0]), *arguments, *added]
    else:  # A page may take it as read that an example has been trained.
        for folder in map(Path, arguments):
            if (
                folder.parent.name == "results"
                and folder.name in examples()
                and not folder.exists()
            ):
                shapelab("train", folder.name, *cheaper(folder.name))
    output = shapelab(command, *arguments, status=status, only_results=">" in words)
    if ">" in words:
        Path(words[-1]).write_text(output, encoding="utf-8")


def run_shell(shapelab, text, note):
    lines = [shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines()]
    for words in filter(None, lines):
        if words[0].endswith("shapelab"):
            fails = note.startswith("exit") and words is lines[-1]
            run_line(shapelab, words[1:], note, int(note.split()[1]) if fails else 0)
        elif words[0] == "make":
            for target in (word for word in words[1:] if re.fullmatch(r"\w[\w-]*", word)):
                assert re.search(rf"^([\w-]+ )*{target}( [\w-]+)*:", MAKEFILES, re.M), target


@every_page
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_examples_run(page, shapelab, monkeypatch, tmp_path):
    monkeypatch.setenv("SHAPELAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("shapelab.report.plot.Plot.render", lambda plot: {"png": b""})
    for folder in ("data", "configs"):
        shutil.copytree(ROOT / folder, folder)
    names = {"__name__": "__main__"}
    for note, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "yaml":
            check_yaml(dedent(text))
        elif language == "sh":
            run_shell(shapelab, text, note)
        elif language == "python":
            code = compile(dedent(text), page.name, "exec")
            if not note.startswith("skip"):
                exec(code, names)


@every_page
def test_the_links_lead_somewhere(page):
    def prose(path):
        return BLOCK.sub("", path.read_text(encoding="utf-8"))

    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{name}#{anchor}"
