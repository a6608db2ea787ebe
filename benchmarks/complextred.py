"""Start and end years on ComplexTRED, with each fact given.

    python benchmarks/complextred.py dev.jsonl.gz [--part test] [--sample 300] [--rules-only]

The rules were written on the even lines, "development". The odd lines are "test".
"""

import argparse
import gzip
import json
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from factmill.settings.presets import VERIFIER
from factmill.temporal.lexicon import TimeLexicon, load_time_lexicon
from factmill.temporal.statements import FactInPassage, StatementReader
from factmill.temporal.wording import build_wording
from factmill.verification.premises import PassageText
from factmill.verification.scoring import Verifier
from factmill.verification.templates import derive_template

type Labels = dict[str, set[str]]  # Years, by the name of a statement's field.

ROLES = {"start time": "valid_from", "end time": "valid_to"}
# As a user would write them in relations.csv. Any other relation's is derived from its name.
TEMPLATES = {
    "position held": "{head} is {tail}",
    "occupation": "{head} is {tail}",
    "noble title": "{head} is {tail}",
    "member of sports team": "{head} played for {tail}",
    "member of political party": "{head} is a member of {tail}",
    "spouse": "{head} is married to {tail}",
    "located in the administrative territorial entity": "{head} is in {tail}",
    "country": "{head} is in {tail}",
    "chairperson": "{tail} is the leader of {head}",
    "employer": "{head} worked for {tail}",
    "original broadcaster": "{head} was broadcast by {tail}",
    "manufacturer": "{head} was manufactured by {tail}",
    "operator": "{head} was operated by {tail}",
    "parent organization": "{head} is a subsidiary of {tail}",
    "residence": "{head} lived in {tail}",
    "director / manager": "{tail} is the director of {head}",
}


def iter_facts(
    record: dict[str, Any], lexicon: TimeLexicon
) -> Iterator[tuple[FactInPassage, Labels]]:
    """Yield the facts that have a labelled start or end year. A record is taken as one sentence."""
    tokens = record["tokens"]
    text, offsets = " ".join(tokens), [0, *accumulate(len(token) + 1 for token in tokens)]
    labels: dict[tuple[Any, ...], Labels] = defaultdict(lambda: defaultdict(set))
    for relation in record["relations"]:
        for qualifier in relation["qualifiers"]:
            year = re.search(r"\b\d{3,4}\b", " ".join(tokens[slice(*qualifier["span"])]))
            if year and qualifier["label"] in ROLES:
                key = tuple(relation["head"]), tuple(relation["tail"]), relation["label"]
                labels[key][ROLES[qualifier["label"]]].add(year[0].zfill(4))
    for (head, tail, name), years in labels.items():
        spans = sorted([(*head, "head"), (*tail, "tail")])
        mentions = [(offsets[a], offsets[b] - 1, key, 0, 0, len(text)) for a, b, key in spans]
        entities = [{"id": m[2], "name": text[m[0] : m[1]], "types": []} for m in mentions]
        row = {"text": text, "context": "", "entities": entities}
        passage = PassageText(row | {"mentions": [dict(enumerate(m)) for m in mentions]}, "en")
        wording = build_wording(TEMPLATES.get(name) or derive_template(name), [name], lexicon)
        pair = (0, 1) if spans[0][2] == "head" else (1, 0)
        yield FactInPassage(passage, ("head", "tail"), pair, wording, None), years


def load_verifier() -> Verifier:
    from factmill.models.device import choose_device
    from factmill.models.verifier.entailment import EntailmentVerifier

    return EntailmentVerifier(VERIFIER, choose_device("cpu"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--part", choices=["development", "test"], default="test")
    parser.add_argument("--sample", type=int, help="how many of the part's sentences to draw")
    parser.add_argument("--rules-only", action="store_true", help="use no verifier")
    options = parser.parse_args()
    lines = gzip.decompress(options.path.read_bytes()).splitlines()[options.part == "test" :: 2]
    lines = random.Random(0).sample(lines, options.sample or len(lines))
    lexicon = load_time_lexicon("en")
    assert lexicon
    cases = [case for line in lines for case in iter_facts(json.loads(line), lexicon)]
    reader = StatementReader(lexicon, None if options.rules_only else load_verifier())
    started = time.process_time()
    results = reader.read_statements([fact for fact, _ in cases])
    labelled_count = predicted_count = correct_count = 0
    for (_, labels), statements in zip(cases, results, strict=True):
        for role, expected in labels.items():
            predicted = {date[:4] for s in statements if (date := getattr(s, role))}
            labelled_count += len(expected)
            predicted_count += len(predicted)
            correct_count += len(predicted & expected)
    print(f"{len(lines)} sentences, {len(cases)} facts, {time.process_time() - started:.0f} CPU s")
    print(f"recall {correct_count / labelled_count:.3f} of {labelled_count} labelled years")
    print(f"agreement {correct_count / predicted_count:.3f} of {predicted_count} predicted years")


if __name__ == "__main__":
    main()
