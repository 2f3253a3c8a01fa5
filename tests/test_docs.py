"""The manual points at things that exist."""

import contextlib
import importlib
import json
import re
import runpy

import pytest
from helpers import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tt_keras/**/README.md")]
ARCHITECTURE = (ROOT / "docs/contributing.md").read_text().partition("## The packages")[2]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_that_is_shown_has_its_flags(page):
    text = page.read_text().replace("\\\n", "")
    for name, arguments in re.findall(r"\btt-([a-z-]+) (--[^`|\n#]*)", text):
        tool = importlib.import_module(f"tt_keras.tools.{name.replace('-', '_')}")
        assert set(re.findall(r"(?<!\S)--(\w+)", arguments)) <= {*tool.FLAGS, "help"}, name


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_architecture_names_every_package_and_only_files_that_exist():
    package = ROOT / "tt_keras"
    tops = [f"{path.parent.name}/" for path in package.glob("*/__init__.py")]
    tops += [path.name for path in package.glob("[a-z]*.py")]
    assert [name for name in tops if f"`{name}`" not in ARCHITECTURE] == []
    for path in re.findall(r"`((?:[a-z_]+/)*[a-z_]+(?:/|\.py))`", ARCHITECTURE):
        assert any(ROOT.glob(f"tt_keras/**/{path}")) or (ROOT / path).exists(), path


def test_ci_runs_the_readmes_command_for_the_tests():
    (command,) = re.findall(r"(?m)^(.+?) +# Runs the tests", (ROOT / "README.md").read_text())
    assert command in (ROOT / ".ci/run").read_text().splitlines()


def test_the_notebook_is_stored_without_outputs():
    cells = json.loads((ROOT / "docs/tour.ipynb").read_text())["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.parametrize(
    ("block", "is_true"),
    [
        ("console\n$ seq 4\n1\n...\n4", True),
        ("console\n$ seq 4\n1\n4", False),
        ("console\n$ false | cat", False),
        ("python\nprint(1 + 1)  # 2", True),
        ("python\nprint(1 + 1)  # 3", False),
    ],
)
def test_the_check_of_the_readme_tells_true_outputs_from_false(block, is_true, tmp_path):
    readme = runpy.run_path(str(ROOT / "checks/readme.py"))
    (example,) = readme["examples"](f"```{block}\n```")
    with contextlib.nullcontext() if is_true else pytest.raises(SystemExit):
        readme["check"](example, str(tmp_path))
