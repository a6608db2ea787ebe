"""The main text of a web page, with its tables and lists."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from charset_normalizer.utils import any_specified_encoding

from factmill.formats.documents.blocks import (
    HEADING_LEVELS,
    TextBlock,
    extract_blocks,
    is_data_table,
    join_blocks,
    render_line,
)
from factmill.formats.documents.markup import convert_superscripts, dehyphenate_lines
from factmill.formats.documents.prose import MAX_TEXT_BYTES
from factmill.formats.files import read_bytes, translate_parse_errors
from factmill.formats.records import FormatError
from factmill.formats.text import decode_bytes, use_code_page, validate_text

BROWSER_ENCODINGS = {"latin_1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030"}
# trafilatura's tags as HTML's. It receives only layout tables.
HTML_TAGS = {
    **{"list": "ul", "item": "li", "lb": "br", "quote": "blockquote"},
    **dict.fromkeys(["table", "row", "cell"], "div"),
}
# A placeholder is an index and a text sample between three private-use characters.
PLACEHOLDER = re.compile("\ue0f0([0-9]+)\ue0f1[^\ue0f0\ue0f2]*\ue0f2")
PLACEHOLDER_CHARACTERS = re.compile("[\ue0f0-\ue0f2]")
PLACEHOLDER_SAMPLE_LENGTH = 2000
NAVIGATION = re.compile(
    r"\b(?:nav\w*|menu|toc|sidebar|related|see also|share|social|external links|read more"
    r"|more (?:from|stories|news)|references|comments?|tags|footer)\b",
    re.IGNORECASE,
)


def read_html(path: Path) -> tuple[str | None, str]:
    """Return the title and the main text, without menus, scripts or comments."""
    import trafilatura
    from trafilatura.settings import use_config

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    source = validate_text(_decode_page(read_bytes(path, MAX_TEXT_BYTES)))
    source = PLACEHOLDER_CHARACTERS.sub("", source)
    content = convert_superscripts(dehyphenate_lines(re.sub(r"-<br ?/?>\s*", "-\n", source)))
    with translate_parse_errors("HTML"):
        if (page := trafilatura.load_html(content)) is None:  # A fragment needs a page around it.
            page = trafilatura.load_html(f"<html><body>{content}</body></html>")
        if page is None:
            raise FormatError("it has no main text")
        title, top_headings = page.findtext(".//title"), [*map(render_line, page.iter("h1"))]
        structures = _replace_structures(page)
        # By default a short main text is taken for a failure, and the menus are added to it.
        config = use_config()
        config["DEFAULT"]["MIN_EXTRACTED_SIZE"] = "1"
        document: Any = trafilatura.bare_extraction(page, include_comments=False, config=config)
    blocks = [*_restore_structures(document.body, structures)] if document else []
    # trafilatura may drop the page's heading, which is the subject of an infobox.
    has_heading = any(block.heading_level == 1 for block in blocks)
    if any(block.is_structured for block in blocks) and not has_heading and len(top_headings) == 1:
        blocks = [TextBlock(text, heading_level=1) for text in top_headings if text] + blocks
    if not (text := join_blocks(blocks)):
        raise FormatError("it has no main text")
    return title and title.strip(), text


def _replace_structures(page: Any) -> list[list[TextBlock]]:
    """Replace content tables and lists with placeholder paragraphs, and return their blocks.

    trafilatura flattens tables and drops lists of links. It still decides whether each placeholder
    is in the main text.
    """
    structures: list[list[TextBlock]] = []
    root = page.getroottree().getroot()
    for element in list(page.iter("table", "ul", "ol", "dl")):
        if root not in element.iterancestors() or not _is_content(element):
            continue
        for container in element.iterancestors("figure", "aside"):
            is_infobox = any("infobox" in node.get("class", "") for node in (container, element))
            if container.tag == "figure" or is_infobox:
                container.tag = "div"
        placeholder, wrapper = page.makeelement("p"), page.makeelement("div")
        placeholder.tail, element.tail = element.tail, None
        element.getparent().replace(element, placeholder)
        wrapper.append(element)
        structures.append(blocks := extract_blocks(wrapper))
        sample = " ".join(re.findall(r"\w+", join_blocks(blocks)[:PLACEHOLDER_SAMPLE_LENGTH]))
        placeholder.text = f"\ue0f0{len(structures) - 1}\ue0f1 {sample}.\ue0f2"
    return structures


def _is_content(element: Any) -> bool:
    if NAVIGATION.search(" ".join(element.get(name, "") for name in ("class", "id", "role"))):
        return False
    if element.tag == "table" and not is_data_table(element):
        return False
    if element.tag == "dl" or element.find(".//th") is not None:
        return True
    length = len("".join(element.text_content().split()))
    link_length = sum(len("".join(link.text_content().split())) for link in element.iter("a"))
    if 2 * link_length < length:
        return True
    # A list of links is content only under a line that introduces it.
    if (previous := element.getprevious()) is None or not isinstance(previous.tag, str):
        return False
    introduction = previous.text_content().strip()
    is_heading = next(previous.iter(*HEADING_LEVELS), None) is not None and len(introduction) < 100
    is_in_article = next(element.iterancestors("main", "article"), None) is not None
    is_introduced = introduction.endswith(":") or (is_heading and is_in_article)
    return is_introduced and not NAVIGATION.search(introduction[-40:])


def _restore_structures(body: Any, structures: list[list[TextBlock]]) -> Iterator[TextBlock]:
    for element in body.iter():
        if element.tag == "head":
            element.tag = element.get("rend") if element.get("rend") in HEADING_LEVELS else "p"
        elif element.get("rend") == "pre" or (element.tag == "code" and element in body):
            element.tag = "pre"
        else:
            element.tag = HTML_TAGS.get(element.tag, element.tag)
    for block in extract_blocks(body):
        for index, part in enumerate(PLACEHOLDER.split(block.text)):
            if index % 2:
                yield from structures[int(part)]
            elif part.strip(" -\n"):
                yield block._replace(text=part.strip())


def _decode_page(content: bytes) -> str:
    """A page that was saved again as Unicode may still declare its old code page."""
    declared = any_specified_encoding(content)
    if declared is None or declared.startswith(("utf", "ascii")):
        return decode_bytes(content)
    with use_code_page(BROWSER_ENCODINGS.get(declared, declared)):
        return decode_bytes(content)
