"""The manual points only at pages, headings, files and options that exist."""

import re
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from streamreid.cli.main import build

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCE_FOLDERS = ("streamreid", "plugins", "tests", "benchmarks", "deploy", "examples", ".ci")
SETTINGS_FILES = ("Makefile", "pyproject.toml", "setup.cfg")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def tokens(page):
    """Every token of a page, with the inline ones after their block."""
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    """The headings' anchors, as GitHub makes them."""
    found = tokens(page)
    headings = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def exists(path, anchor):
    return path.exists() and (not anchor or anchor in anchors(path))


def links(page):
    """The file and the anchor of each relative link and picture."""
    for token in tokens(page):
        target = token.attrs.get("href") or token.attrs.get("src")
        if target and "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def code(page):
    """The page's code spans, and the lines of its shell examples."""
    for token in tokens(page):
        if token.type == "code_inline":
            yield token.content
        elif token.type == "fence" and token.info == "sh":
            yield from token.content.replace("\\\n", " ").splitlines()


@each_page
def test_links_lead_to_files_and_headings(page):
    assert not [f"{path.name}#{anchor}" for path, anchor in links(page) if not exists(path, anchor)]


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


def test_pages_named_in_the_source_exist():
    files = [path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*") if path.is_file()]
    named = {
        (page.decode(), anchor.decode(), str(path.relative_to(ROOT)))
        for path in [*files, *(ROOT / name for name in SETTINGS_FILES)]
        if "__pycache__" not in path.parts
        for page, anchor in re.findall(rb"\b(docs/[\w-]+\.md)(?:#([\w-]+))?", path.read_bytes())
    }
    assert named
    assert not {(page, anchor, where) for page, anchor, where in named if not exists(ROOT / page, anchor)}


@each_page
def test_files_and_benchmarks_named_in_a_page_exist(page):
    text = "\n".join(code(page))
    paths = re.findall(r"(?<![\w/.])(?:streamreid|plugins|tests|benchmarks)/[\w/]*(?:\.py|/)(?![\w/])", text)
    paths += [f"benchmarks/{name}.py" for name in re.findall(r"\bbenchmarks\.(\w+)", text)]
    assert not [path for path in paths if not (ROOT / path).exists()]


@each_page
def test_commands_in_a_page_have_the_options_that_it_gives_them(page):
    program, unknown = get_command(build()), []
    for line in code(page):
        for call in re.findall(r"(?:^|\| )streamreid ([^|#>]+)", line):
            command, words = program, call.split()
            while words and hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            options = {"--help", *(name for each in command.params for name in each.opts + each.secondary_opts)}
            unknown += [f"{word} in {line}" for word in words if word.startswith("--") and word not in options]
    assert not unknown
