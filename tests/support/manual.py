"""Reads README.md and the pages under docs/."""

import re

from support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def blocks(page, *languages):
    return [text for language, text in FENCED.findall((ROOT / page).read_text()) if language in languages]


def prose(page):
    return FENCED.sub("", (ROOT / page).read_text())


def commands(page, languages=("sh", "console")):
    """The lines of the page's examples, with continued lines joined, and without comments and a console's output."""
    found = []
    for language, text in FENCED.findall((ROOT / page).read_text()):
        if language in languages:
            lines = re.sub(r"\\\n\s*", "", text).splitlines()
            found += [line[2:] for line in lines if line.startswith("$ ")] if language == "console" else lines
    return list(filter(None, (re.sub(r"(^|\s)#\s.*", "", line).strip() for line in found)))


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
