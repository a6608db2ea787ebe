"""A full-text article in JATS, the XML of PubMed Central and of most publishers."""

import re
from html import escape
from typing import Any

from factmill.formats.dates import read_date_parts
from factmill.formats.documents.blocks import render_html
from factmill.formats.records import Document

HTML_TAGS = {
    **{tag: tag for tag in ("p", "sup", "table", "thead", "tbody", "tfoot", "tr", "th", "td")},
    **{"list": "ul", "list-item": "li", "break": "br", "preformat": "pre"},
    **{"def-list": "dl", "def-item": "div", "term": "dt", "def": "dd"},
    **dict.fromkeys(["sec", "abstract", "body", "app", "fig", "table-wrap", "caption"], "div"),
    **dict.fromkeys(["table-wrap-foot", "boxed-text", "disp-quote", "disp-formula", "fn"], "div"),
}
OMITTED_TAGS = {
    *["ref-list", "element-citation", "mixed-citation", "label", "object-id", "permissions"],
    *["tex-math", "annotation", "alt-text", "code", "sec-meta", "kwd-group"],
}
CONTENT_PATHS = [
    "{*}front/{*}article-meta/{*}abstract",
    *["{*}body", "{*}back/{*}app-group", "{*}floats-group"],
]


def read_article(article: Any, default_id: str) -> Document:
    """Read the title, abstract, body, tables and captions. The id is the PMCID or the DOI."""
    titles = article.findall("{*}front/{*}article-meta/{*}title-group/{*}article-title")
    heading = f"<h1>{convert_to_html(titles[0])}</h1>" if titles else ""
    content = "".join(
        f"<div>{convert_to_html(element)}</div>"
        for path in CONTENT_PATHS
        for element in article.iterfind(path)
    )
    dates = (
        read_date_parts(*(date.findtext(part, "") for part in ("{*}year", "{*}month", "{*}day")))
        for date in article.iterfind("{*}front/{*}article-meta/{*}pub-date")
    )
    return Document(
        article.sourceline,
        _find_identifier(article) or default_id,
        render_html(heading) or None,
        render_html(heading + content),
        date=min(filter(None, dates), default=None),
        extracted=True,
    )


def convert_to_html(element: Any, heading_level: int = 1) -> str:
    """Convert the content of a JATS or PubMed `element`. An unmapped tag keeps its text."""
    parts = [escape(element.text or "")]
    for child in element:
        if isinstance(child.tag, str):
            parts.append(_convert_child(child, _get_local_name(element), heading_level))
        elif re.fullmatch(r"&\w+;", child.text or ""):
            parts.append(child.text)  # The DTD is not loaded, but its entities are also HTML's.
        parts.append(escape(child.tail or ""))
    return "".join(parts)


def _convert_child(element: Any, parent_name: str, heading_level: int) -> str:
    if (name := _get_local_name(element)) in OMITTED_TAGS:
        return ""
    content = convert_to_html(element, min(heading_level + (name in ("sec", "app")), 6))
    tag = HTML_TAGS.get(name)
    if name == "title":
        tag = f"h{heading_level}" if parent_name in ("sec", "app") else "p"
        if parent_name in ("list", "def-list"):
            return f"<li>{content}</li>" if parent_name == "list" else f"<dt>{content}</dt>"
    elif name == "xref" and parent_name != "sup":
        # A citation number directly after a word would otherwise become part of it.
        tag = "sup" if element.get("ref-type") in ("bibr", "fn", "table-fn") else None
    if tag is None:
        return content
    spans = "".join(
        f' {key}="{escape(element.get(key))}"' for key in ("colspan", "rowspan") if element.get(key)
    )
    return "<br>" if tag == "br" else f"<{tag}{spans}>{content}</{tag}>"


def _get_local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _find_identifier(article: Any) -> str | None:
    identifiers = {
        element.get("pub-id-type"): (element.text or "").strip()
        for element in article.iterfind("{*}front/{*}article-meta/{*}article-id")
    }
    if pmcid := identifiers.get("pmcid") or identifiers.get("pmc"):
        return "PMC" + str(pmcid).removeprefix("PMC")
    return identifiers.get("doi")
