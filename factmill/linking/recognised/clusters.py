"""The spans of a document that name one thing: repeats, surnames, acronyms and short forms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from factmill.linking.linker import LinkedSpan, remove_overlapping_spans, select_longest_spans
from factmill.linking.names import find_words
from factmill.linking.people import is_whole_name
from factmill.linking.recognised.aliases import Name, is_alias
from factmill.linking.recognised.derived_names import build_acronyms
from factmill.linking.recognised.descriptors import (
    Descriptor,
    find_definition,
    find_premodifier,
    is_language_name,
)
from factmill.linking.recognised.entity_classes import LOCATION, ORGANIZATION, PERSON
from factmill.linking.recognised.lexicon import Country, Lexicon, build_name_key
from factmill.linking.recognised.spans import NameSpan

MIN_REPEATED_CONFIDENCE = 0.8  # Such a name is also a mention where the recogniser missed it.
# A descriptor makes its class this many times as likely, starting from at least this probability.
DESCRIPTOR_ODDS, MIN_DESCRIBED_PROBABILITY = 30, 0.1
MAX_HOSTS = 50  # A word in more of a document's names than this identifies none of them.
MAX_ALIAS_DISTANCE = 4  # In names.
LIST_ITEM = r"(?:, [A-Z][\w ]{1,20}?)"
# The bound keeps a long list linear: 20 more names are a list, with or without a conjunction.
LIST_CONTINUATION = re.compile(
    rf"{LIST_ITEM}{{20}}|{LIST_ITEM}{{0,20}},? (?:and|or) (?:the )?[A-Z]"
)


@dataclass(eq=False)
class Cluster:
    name: str  # The fullest.
    spans: list[NameSpan]  # Those that spell `name`.
    country: Country | None = None  # Set if `name` is a country's name or demonym.
    is_demonym: bool = False
    short_spans: list[tuple[NameSpan, str]] = field(default_factory=list)  # With their `source`.
    definition: Descriptor | None = None  # The first of each.
    premodifier: Descriptor | None = None
    region: str = ""  # Of a location: "Indiana" in "Nashville, Indiana".

    @property
    def class_probabilities(self) -> dict[str, float]:
        if self.is_demonym:
            return {LOCATION: 1.0}
        totals: dict[str, float] = defaultdict(float)
        for span in self.spans:
            for entity_class, probability in span.class_probabilities.items():
                totals[entity_class] += probability
        descriptor = self.definition or self.premodifier
        if totals and descriptor and (described := descriptor.entity_class) and not self.country:
            # A premodifier may be a misparse, so enough other mentions outweigh it.
            floor = MIN_DESCRIBED_PROBABILITY * (sum(totals.values()) if self.definition else 1)
            totals[described] = DESCRIPTOR_ODDS * max(totals[described], floor)
        return {key: total / sum(totals.values()) for key, total in sorted(totals.items())}

    @property
    def entity_class(self) -> str | None:
        probabilities = self.class_probabilities
        return max(probabilities, key=probabilities.__getitem__, default=None)


def build_clusters(
    text: str, spans: Sequence[NameSpan], lexicon: Lexicon, other_mentions: Sequence[LinkedSpan]
) -> list[Cluster]:
    clusters: dict[str, Cluster] = {}
    repeats = remove_overlapping_spans(
        _find_repeats(text, spans), [*spans, *other_mentions], len(text)
    )
    ordered = sorted([*spans, *repeats], key=lambda span: span.start)
    regions = dict(_find_regions(text, ordered))
    for span in ordered:
        name = " ".join(text[span.start : span.end].split())
        key = build_name_key(name)
        demonym_of = lexicon.country_by_demonym.get(key)
        if demonym_of and is_language_name(text, span.start, span.end, lexicon):
            key, demonym_of = f"{key} language", None
        if key not in clusters:
            clusters[key] = Cluster(name, [], demonym_of or lexicon.country_by_name.get(key))
            clusters[key].is_demonym = bool(demonym_of)
        cluster = clusters[key]
        cluster.spans.append(span)
        if not cluster.country:
            cluster.region = cluster.region or regions.get(span.start, "")
        cluster.definition = cluster.definition or find_definition(
            text, span.start, span.end, lexicon
        )
        cluster.premodifier = cluster.premodifier or find_premodifier(text, span.start, lexicon)
    for cluster in clusters.values():
        if cluster.entity_class == PERSON:
            cluster.country = None
    return _merge_aliases(text, _merge_short_forms(list(clusters.values()), lexicon))


def _find_regions(text: str, spans: Sequence[NameSpan]) -> Iterator[tuple[int, str]]:
    """Yield a location's offset and the location after its comma, unless they start a list."""
    for span, following in pairwise(spans):
        is_pair = span.entity_class == following.entity_class == LOCATION
        has_comma = is_pair and text[span.end : following.start] == ", "
        if has_comma and not LIST_CONTINUATION.match(text, following.end):
            yield span.start, text[following.start : following.end]


def _find_repeats(text: str, spans: Sequence[NameSpan]) -> list[NameSpan]:
    sources: dict[str, NameSpan] = {}
    for span in spans:
        if span.class_probabilities and span.confidence >= MIN_REPEATED_CONFIDENCE:
            name = text[span.start : span.end]
            forms = [name, *name.split()[1:][-1:]] if span.entity_class == PERSON else [name]
            sources |= {form: span for form in forms if len(form) > 2 and form[0].isupper()}
    repeats = {
        (start, end): replace(sources[form], start=start, end=end, match=None)
        for form, start, end in find_words(sorted(sources), text)
        if is_whole_name(text, start, end)
    }
    return select_longest_spans(repeats.values(), len(text))


def _merge_aliases(text: str, clusters: list[Cluster]) -> list[Cluster]:
    """An entity's other name joins the one that the KB lists, or else the first."""
    names = [
        (Name(span.start, span.end, entity_class), cluster)
        for cluster in clusters
        if not cluster.country
        for entity_class in [cluster.entity_class]
        for span in cluster.spans
    ]
    names.sort(key=lambda pair: pair[0].start)
    merged: dict[Cluster, Cluster] = {}
    for index, (name, cluster) in enumerate(names):
        for later_name, later in names[index + 1 : index + 1 + MAX_ALIAS_DISTANCE]:
            if not is_alias(text, name, later_name):
                continue
            pair = merged.get(cluster, cluster), later
            host, alias = sorted(pair, key=lambda c: (not _is_in_kb(c), c.name.isupper()))
            if not (host is alias or host in merged or alias in merged or _is_in_kb(alias)):
                host.short_spans += [(span, "short_name") for span in alias.spans]
                host.short_spans += alias.short_spans
                merged[alias] = host
    return [cluster for cluster in clusters if cluster not in merged]


def _is_in_kb(cluster: Cluster) -> bool:
    return any(span.match and not span.match.name for span in cluster.spans)


def _merge_short_forms(clusters: list[Cluster], lexicon: Lexicon) -> list[Cluster]:
    """A short form joins the one fuller name that it fits, or of several the first before it."""
    hosts: dict[str, list[tuple[Cluster, str]]] = defaultdict(list)
    for cluster in clusters:
        forms = _iterate_short_forms(cluster, lexicon)
        for key, source in {build_name_key(form): source for form, source in forms}.items():
            if key != build_name_key(cluster.name):
                hosts[key].append((cluster, source))
    merged: dict[Cluster, Cluster] = {}
    for cluster in sorted(clusters, key=lambda cluster: -len(cluster.name)):
        compatible = [
            (merged.get(host, host), source)
            for host, source in hosts[build_name_key(cluster.name)][:MAX_HOSTS]
            if _is_compatible_host(cluster, host, source)
        ]
        if not compatible:
            continue
        for span in cluster.spans:
            earlier = [item for item in compatible if item[0].spans[0].start < span.start]
            host, source = max(earlier or compatible[:1], key=lambda item: _rank_host(*item))
            host.short_spans.append((span, source))
            merged[cluster] = host
    return [cluster for cluster in clusters if cluster not in merged]


def _rank_host(host: Cluster, source: str) -> tuple[bool, int]:
    """A family shares a surname, and the bare surname means the member who was named first."""
    return source != "first_name", -host.spans[0].start


def _iterate_short_forms(cluster: Cluster, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    words = [word.strip("\"'\u201c\u201d\u2018\u2019") for word in cluster.name.split()]
    if cluster.country or len(words) < 2:
        return
    if cluster.entity_class == PERSON:
        has_suffix = words[-1].lower() in lexicon.generational_suffixes
        if has_suffix:
            yield " ".join(words[-2:]), "surname"
        words = [word.rstrip(",") for word in words[: -1 if has_suffix else None]]
        given_names = words[:-1] or words  # A monarch's name has only a numeral after it.
        yield from ((word, "first_name") for word in given_names if word.istitle())
        if not has_suffix:
            yield from ((f"{word} {words[-1]}", "short_name") for word in words[:-1])
            initials = [word[:1] for word in words[:-1]]
            yield " ".join([*initials, words[-1]]), "short_name"
            yield " ".join([words[0], *initials[1:], words[-1]]), "short_name"
        yield from ((" ".join(words[:count]), "first_name") for count in range(2, len(words)))
        yield from ((" ".join(words[index:]), "surname") for index in range(1, len(words)))
    else:
        yield from ((form, "abbreviation") for form in build_acronyms(cluster.name, lexicon))
        if cluster.entity_class != LOCATION:
            for count in range(1, len(words)):
                yield " ".join(words[:count]), "short_name"
                yield " ".join(words[count:]), "short_name"


def _is_compatible_host(cluster: Cluster, host: Cluster, source: str) -> bool:
    if cluster.country or cluster.name.islower() != host.name.islower():
        return False
    if source == "abbreviation":
        return cluster.name.isupper()
    probabilities: Counter[str] = Counter(cluster.class_probabilities)
    if host.entity_class == PERSON:
        # A surname alone is often labelled as something else, but a place or a firm may share it.
        is_place = probabilities[LOCATION] > 0.9 and any(span.match for span in cluster.spans)
        is_firm = probabilities[ORGANIZATION] > 0.9 and len(cluster.spans) > 2
        return not (is_place or is_firm)
    is_later = host.spans[0].start < cluster.spans[0].start
    return is_later and host.entity_class == ORGANIZATION and probabilities[ORGANIZATION] > 0.5
