"""A MkDocs hook that gives the site a page for each file outside docs/ that the manual links to."""

import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[1]
OUTSIDE = re.compile(r"(?<=\]\()\.\./([^)#]+)")


def page_of(path):
    return f"repository/{path.removesuffix('.md')}.md"


def markdown_of(path):
    text = (ROOT / path).read_text()
    if path.endswith(".md"):
        return text.replace("](docs/", "](../")
    return f"# {path}\n\n````{Path(path).suffix[1:]}\n{text}````\n"


def on_files(files, config):
    for path in sorted({path for page in files.documentation_pages() for path in OUTSIDE.findall(page.content_string)}):
        files.append(
            File.generated(config, page_of(path), content=markdown_of(path), inclusion=InclusionLevel.NOT_IN_NAV)
        )
    return files


def on_page_markdown(markdown, page, **_):
    return markdown if page.file.generated_by else OUTSIDE.sub(lambda link: page_of(link[1]), markdown)
