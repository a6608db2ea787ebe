"""Linking with a million aliases, beside spaCy's PhraseMatcher. Each runs in its own process.

    python benchmarks/linking.py CORPUS.jsonl [--aliases 1000000]

The aliases are one to four of the corpus's own words, so that they match, and nearly match, often.
"""

import argparse
import json
import random
import re
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def make_aliases(texts: list[str], count: int) -> list[str]:
    rng = random.Random(0)
    words = sorted({word for text in texts for word in re.findall(r"[a-z]{4,}", text.lower())})
    aliases = set(rng.sample(words, len(words) // 10))
    while len(aliases) < count:
        aliases.add(" ".join(rng.choices(words, k=rng.randint(2, 4))))
    return sorted(aliases, key=hash)


def build_factmill_linker(aliases: list[str]) -> Callable[[str], int]:
    from factmill.linking.linker import Linker
    from factmill.linking.names import Matcher

    matcher = Matcher(
        ((str(index), alias, "name") for index, alias in enumerate(aliases)), plurals=True
    )
    linker = Linker(matcher)
    return lambda text: len(linker.link_mentions(text))


def build_spacy_matcher(aliases: list[str]) -> Callable[[str], int]:
    from spacy import blank
    from spacy.matcher import PhraseMatcher
    from spacy.util import filter_spans

    nlp = blank("en")
    matcher = PhraseMatcher(nlp.vocab, attr="LOWER")
    for index, pattern in enumerate(nlp.tokenizer.pipe(aliases)):
        matcher.add(str(index), [pattern])
    return lambda text: len(filter_spans(matcher(nlp.make_doc(text), as_spans=True)))


def measure_linker(name: str, corpus: Path, count: int) -> tuple[float, float, float, int]:
    """Return the CPU seconds to build, words per second, peak GiB and the mention count."""
    lines = corpus.read_text("utf-8").split("\n")
    texts = [json.loads(line)["text"] for line in lines if line]
    aliases = make_aliases(texts, count)
    build = {"factmill": build_factmill_linker, "spacy": build_spacy_matcher}[name]
    build(["seas"])("Warm sea, Seas")  # Imports are not timed.
    start = time.process_time()
    link = build(aliases)
    ready = time.process_time()
    n_mentions = sum(map(link, texts))
    speed = sum(len(text.split()) for text in texts) / (time.process_time() - ready)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return ready - start, speed, peak, n_mentions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--aliases", type=int, default=1_000_000)
    parser.add_argument("--no-peer", action="store_true", help="leave spaCy out")
    options = parser.parse_args()
    for name in ["factmill"] if options.no_peer else ["factmill", "spacy"]:
        with ProcessPoolExecutor(1) as pool:
            ready, speed, peak, n = pool.submit(
                measure_linker, name, options.corpus, options.aliases
            ).result()
        print(
            f"{name:10}ready in {ready:.1f} s, {speed:,.0f} words/s, {peak:.2f} GiB, {n:,} mentions"
        )


if __name__ == "__main__":
    main()
