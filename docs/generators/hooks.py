"""MkDocs's hooks: they add the README, the reference and the files that the manual links to."""

import posixpath

import command_page
import config_page
import links
import rule_pages
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page


def on_config(config: MkDocsConfig) -> None:
    """Lists the rules' pages at the end of the last section, which is the reference."""
    assert config.nav
    config.nav[-1]["Reference"].append({"Rules": list(rule_pages.pages())})


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Adds the pages that are no files of `docs/`."""
    written = [f"docs/{file.src_uri}" for file in files.documentation_pages()]
    pages = {
        "reference/commands.md": command_page.page(),
        "reference/config.md": config_page.page(),
        **rule_pages.pages(),
        **links.pages_outside_docs(written),
    }
    for path, text in pages.items():
        files.append(File.generated(config, path, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Points the links of a written page, which work in the repository, at the site's pages."""
    if page.file.generated_by:
        return markdown
    return links.for_site(markdown, posixpath.join("docs", page.file.src_uri))
