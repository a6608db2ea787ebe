"""Precision and recall of the coreference resolver on GAP and GUM, with the names given.

    python benchmarks/coreference.py GAP_DIRECTORY GUM_DIRECTORY [--split development] [--fit]

The directories are checkouts of github.com/google-research-datasets/gap-coreference and
github.com/UniversalDependencies/UD_English-GUM. `--fit` prints the ranker's weights, fitted on
the development splits.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from coreference_data import Document, Span, read_gap, read_gum
from scipy.optimize import minimize

from factmill.linking.discovery.antecedents import (
    Antecedent,
    Features,
    Occurrence,
    PersonRanker,
    compute_features,
)
from factmill.linking.discovery.coreference import CoreferenceResolver
from factmill.linking.linker import LinkedSpan
from factmill.linking.profiles import Profile

ANAPHOR_TYPES = {
    "he, she": re.compile("he|him|his|she|her"),
    "it": re.compile("its?"),
    "I": re.compile("i|me|my"),
    "description": re.compile(r"(?:the|this) \w+"),
}
CASINGS: dict[str, Callable[[str], str]] = {
    "": str,
    "upper case": lambda text: re.sub("[a-z]+", lambda match: match[0].upper(), text),
    "lower case": lambda text: re.sub("[A-Z]+", lambda match: match[0].lower(), text),
}
FIT_ROUNDS = 4  # Features depend on the earlier pronouns' links, so fitting is iterated.
GUM_REPETITIONS = 3  # GAP has five times the pronouns, but only ambiguous ones.
L2_PENALTY = 1.0

type Example = tuple[list[Features], list[bool]]  # The last candidate is "no antecedent".


def get_profile(mention: LinkedSpan) -> Profile:
    return Profile.from_types([mention.label or ""], [], mention.name or "")


def predict_links(
    resolver: CoreferenceResolver, document: Document, casing: str = ""
) -> dict[Span, str | None]:
    text = CASINGS[casing](document.text)
    mentions = resolver.resolve_anaphors(
        text, document.names, document.sentence_starts, get_profile
    )
    return {(mention.start, mention.end): mention.entity_id for mention in mentions}


def evaluate_gap(resolver: CoreferenceResolver, documents: list[Document], casing: str) -> str:
    """Counts (pronoun, name) pairs, as GAP's scorer does."""
    counts: Counter[str] = Counter()
    for document in documents:
        ((span, expected),) = document.labels.items()
        predicted = predict_links(resolver, document, casing).get(span)
        counts["expected"] += expected is not None
        counts["predicted"] += predicted in ("A", "B")
        counts["correct"] += expected is not None and predicted == expected
    return format_counts(counts)


def evaluate_gum(
    resolver: CoreferenceResolver, documents: list[Document], casing: str
) -> dict[str, str]:
    """Recall is over the anaphors whose entity has a name in the document, outside names."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        links = predict_links(resolver, document, casing)
        named_ids = {name.entity_id for name in document.names}
        name_ends = {name.end for name in document.names}
        for anaphor_type, pattern in ANAPHOR_TYPES.items():
            for span in links.keys() | document.labels.keys():
                if span[1] in name_ends or not pattern.fullmatch(
                    document.text[slice(*span)].lower()
                ):
                    continue
                expected = get_label(document, span)
                counts[anaphor_type]["expected"] += expected in named_ids
                counts[anaphor_type]["predicted"] += span in links
                counts[anaphor_type]["correct"] += span in links and links[span] == expected
    return {
        anaphor_type: format_counts(type_counts) for anaphor_type, type_counts in counts.items()
    }


def get_label(document: Document, span: Span) -> str | None:
    """GUM's span of "the city's" includes the possessive suffix."""
    return document.labels.get(span) or document.labels.get((span[0], span[1] + 2))


def format_counts(counts: Counter[str]) -> str:
    correct, predicted, expected = counts["correct"], counts["predicted"], counts["expected"]
    return (
        f"{expected} | {predicted} | {correct / max(predicted, 1):.3f} | "
        f"{correct / expected:.3f} | {2 * correct / (predicted + expected):.3f}"
    )


class RecordingRanker(PersonRanker):
    """Collects a training example for each labelled pronoun of `document`."""

    def __init__(self, weights: Mapping[str, float], document: Document) -> None:
        super().__init__(weights)
        self.document = document
        self.examples: list[Example] = []

    def choose_antecedent(
        self, pronoun: Occurrence, gender: str, candidates: list[Antecedent]
    ) -> Antecedent | None:
        if candidates and (span := (pronoun.start, pronoun.end)) in self.document.labels:
            ids = [candidate.mention.entity_id for candidate in candidates]
            expected = self.document.labels[span]
            if expected is None:
                targets = [*(entity_id not in ("A", "B") for entity_id in ids), True]
            elif expected in ids:
                targets = [*(entity_id == expected for entity_id in ids), False]
            else:
                targets = [*(entity_id is None for entity_id in ids), True]
            self.examples.append(([*compute_features(pronoun, gender, candidates), {}], targets))
        return super().choose_antecedent(pronoun, gender, candidates)


def fit_weights(genders: Mapping[str, str], documents: list[Document]) -> Mapping[str, float]:
    resolver, weights = CoreferenceResolver(genders), {"bias": 2.0, "log_salience": 1.0}
    for _ in range(FIT_ROUNDS):
        examples = []
        for document in documents:
            resolver.ranker = ranker = RecordingRanker(weights, document)
            predict_links(resolver, document)
            examples += ranker.examples
        weights = maximize_likelihood(examples)
    return weights


def maximize_likelihood(examples: list[Example]) -> dict[str, float]:
    """A conditional logit model, marginalised over each example's correct candidates."""
    rows = [row for example_rows, _ in examples for row in example_rows]
    names = sorted({name for row in rows for name in row})
    features = np.array([[row.get(name, 0.0) for name in names] for row in rows])
    targets = np.concatenate([example_targets for _, example_targets in examples])
    groups = np.repeat(range(len(examples)), [len(example_rows) for example_rows, _ in examples])

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(features @ weights)
        total, correct = np.bincount(groups, odds), np.bincount(groups, odds * targets)
        residuals = odds / total[groups] - odds * targets / correct[groups]
        loss = np.log(total / correct).sum() + L2_PENALTY * weights @ weights
        return loss, residuals @ features + 2 * L2_PENALTY * weights

    result = minimize(compute_loss, np.zeros(len(names)), jac=True, method="L-BFGS-B")
    return dict(zip(names, result.x.round(2).tolist(), strict=True))


def load_genders() -> dict[str, str]:
    from factmill.models.extractor.pretrained import load_pretrained_encoder
    from factmill.models.tagger.first_names import infer_first_name_genders
    from factmill.settings.presets import MINILM

    return infer_first_name_genders(*load_pretrained_encoder(MINILM, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gap_directory", type=Path)
    parser.add_argument("gum_directory", type=Path)
    parser.add_argument("--split", choices=["development", "test"], default="test")
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    split, genders = "development" if arguments.fit else arguments.split, load_genders()
    gap = list(read_gap(arguments.gap_directory, split, genders))
    gum = list(read_gum(arguments.gum_directory, split))
    if arguments.fit:
        print(fit_weights(genders, gap + gum * GUM_REPETITIONS))
        return
    resolver = CoreferenceResolver(genders)
    print(f"{len(gap)} GAP passages, {len(gum)} GUM documents\n")
    print("| Data | Casing | Anaphors | Links | Precision | Recall | F1 |\n" + "|---" * 7 + "|")
    for casing in CASINGS:
        print(f"| GAP | {casing} | {evaluate_gap(resolver, gap, casing)} |")
        for anaphor_type, row in evaluate_gum(resolver, gum, casing).items():
            print(f"| GUM: {anaphor_type} | {casing} | {row} |")


if __name__ == "__main__":
    main()
