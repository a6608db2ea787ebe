"""Removing tags, character references and typesetting artifacts from text."""

import html
import re
from html.entities import html5

BLOCK_ELEMENTS = {
    *["p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "dl", "dt", "dd", "hr"],
    *["table", "thead", "tbody", "tr", "caption", "blockquote", "pre", "details", "summary"],
    *["section", "article", "header", "footer", "figure", "figcaption", "center", "html", "body"],
    *["head", "title", "sec", "abstract", "abstracttext"],
}
INLINE_ELEMENTS = {
    *["a", "b", "i", "u", "s", "em", "strong", "sub", "sup", "inf", "span", "font", "small", "big"],
    *["abbr", "cite", "code", "kbd", "mark", "ins", "del", "tt", "wbr", "img", "meta", "link"],
    *["italic", "bold", "underline", "sc", "scp", "xref", "ext-link"],
}
TAG_REPLACEMENTS = {
    **dict.fromkeys(BLOCK_ELEMENTS, "\n\n"),
    **dict.fromkeys(INLINE_ELEMENTS, ""),
    **{"br": "\n", "/td": "; ", "/th": "; ", "td": "", "th": ""},
}
# Every attribute needs a value, so that "a <b and c> d" is no tag.
TAG = re.compile(
    r"""<(/?)([a-z]+:)?([a-z][a-z\d-]*)(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*+\s*/?>""",
    re.IGNORECASE,
)
ANY_TAG = re.compile(r"<[/!?]?()()([a-z][a-z\d-]*)(?:[\s:/][^<>]*)?>", re.IGNORECASE)
HIDDEN_START = re.compile(r"<!--|<(script|style)\b[^<>]*>", re.IGNORECASE)
SUPERSCRIPT = re.compile(
    r"<((?:jats:)?sup)\b[^<>]*>((?:[^<>]|</?(?:a|span|i|b|xref)\b[^<>]*>){1,60}?)</\1>",
    re.IGNORECASE,
)
ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|([a-zA-Z][a-zA-Z\d]{1,30}));")
NUMBERS = re.compile(r"\d+(?:\s*[,\u2013-]\s*\d+)*")
SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹", " ")
HYPHENATED_LINE_BREAK = re.compile(
    r"(?<![^\W\d_])([^\W\d_]{2,}+)([-\u00ad\u2010])[ \t]*\r?\n[ \t]*([^\W\d_]++)"
)
MIN_ZIPF = 3.5  # The Zipf frequency of a common word, as in wordfreq.


def remove_markup(text: str) -> str:
    """Remove well-formed tags with known names, and decode character references.

    >>> remove_markup("<i>E. coli</i> &amp; B<sub>12</sub> (p < 0.05, n > 3)")
    'E. coli & B12 (p < 0.05, n > 3)'
    """
    if "<" in text:
        stripped = TAG.sub(_replace_tag, convert_superscripts(_remove_hidden_elements(text)))
        if stripped != text:
            text = re.sub(r"(?:; )?\n\s*\n\s*", "\n\n", stripped).strip()
    return dehyphenate_lines(ENTITY.sub(_decode_entity, text))


def convert_superscripts(source: str) -> str:
    """Rewrite the <sup> elements of `source`, so a citation does not join the previous word."""

    def replace_match(match: re.Match[str]) -> str:
        content = html.unescape(ANY_TAG.sub("", match[2]))
        formatted = format_superscript(content, source[match.start() - 1 : match.start()])
        return match[0] if formatted == content else formatted

    return SUPERSCRIPT.sub(replace_match, source)


def format_superscript(text: str, previous: str) -> str:
    """Format superscript `text` after the character `previous`. An isotope number stays plain.

    >>> [*map(format_superscript, ["3,4", "a", "2+", "131"], "gga ")]
    ['³,⁴', '[a]', '2+', '131']
    """
    content = text.strip()
    if not previous.strip() or previous in "([-/":
        return text
    if NUMBERS.fullmatch(content):
        return text.replace(content, content.translate(SUPERSCRIPT_DIGITS))
    return text.replace(content, f"[{content}]") if re.fullmatch("[a-h]", content) else text


def dehyphenate_lines(text: str) -> str:
    r"""Join words that are hyphenated at the end of a line. A compound keeps its hyphen.

    >>> dehyphenate_lines("clopi-\ndogrel and warfarin-\ninduced")
    'clopidogrel and warfarin-induced'
    """
    if not re.search(r"[-\u00ad\u2010][ \t]*\r?\n", text):
        return text
    from wordfreq import zipf_frequency

    def is_word(letters: str) -> bool:
        return zipf_frequency(letters, "en", "small") >= MIN_ZIPF

    def join_parts(match: re.Match[str]) -> str:
        left, hyphen, right = match.groups()
        # A name may end in a four-letter word without being a compound: Love-lace.
        is_compound = len(right) > 3 + left.istitle() and is_word(right)
        keeps_hyphen = right[0].isupper() or (is_compound and not is_word(left + right))
        return left + "-" + right if keeps_hyphen and hyphen != "\u00ad" else left + right

    return HYPHENATED_LINE_BREAK.sub(join_parts, text)


def _remove_hidden_elements(text: str) -> str:
    """Remove comments, scripts and styles."""
    parts, offset = [], 0
    while start := HIDDEN_START.search(text, offset):
        closing = re.compile(f"</{start[1]}>" if start[1] else "-->", re.IGNORECASE)
        if not (end := closing.search(text, start.end())):
            break
        parts.append(text[offset : start.start()])
        offset = end.end()
    return "".join(parts) + text[offset:]


def _replace_tag(tag: re.Match[str]) -> str:
    name = tag[3].lower()
    is_xml = (tag[2] or "").lower() in ("jats:", "mml:", "o:")
    return TAG_REPLACEMENTS.get(tag[1] + name, TAG_REPLACEMENTS.get(name, "" if is_xml else tag[0]))


def _decode_entity(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])
