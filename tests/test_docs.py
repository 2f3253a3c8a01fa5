"""The manual points at things that exist."""

import re

import pytest
from helpers import ROOT

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("tt_keras/**/README.md")]
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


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
