"""The named features of a candidate. sql/score/candidates.sql makes them, under these names.

Counts are on a logarithmic scale. "Here" is the candidate's best passage.
"""

_ENTITY_FEATURES = {
    "mentions": "how often it is named here",
    "share": "its share of the mentions of its type",
    "dominance": "its mentions over those of the most named entity of its type",
    "opens": "whether the first sentence names it",
    "place": "how many entities of its type are named before it",
    "peers": "how many entities of its type are here",
    "companions": "how many of those keep to the same sentences",
    "frequency": "how many passages name it",
    "elsewhere": "its triples of this relation with entities that are not here",
}

# Where and how often the two are named.
POSITION_FEATURES = {
    "distance": "the fewest characters between the two",
    "sentences_apart": "the fewest sentence breaks between them, up to 3",
    "together": "how often they share a sentence",
} | {
    f"{role}_{name}": meaning
    for role in ("head", "tail")
    for name, meaning in _ENTITY_FEATURES.items()
}

# The KB's triples of the other pairs, in a passage that it covers.
GRAPH_FEATURES = {
    "best_rule": "the confidence of the best two-step rule that leads to it",
    "all_rules": "the sum of those confidences",
    "relation_here": "the other pairs here that have this relation",
    "none_here": "whether there is no such pair at all",
    "head_here": "those of them with this head",
    "tail_here": "those of them with this tail",
    "near_known_head": "how near the head stays to a known head of this tail",
    "near_known_tail": "how near the tail stays to a known tail of this head",
    "with_known_head": "the share of their sentences that name both the head and such a head",
    "with_known_tail": "the same for the tail",
}

# Margins between the reader's logits for competing candidates.
MARGIN_FEATURES = {
    "behind_best_pair": "how far its logit lies below the best pair's here, for this relation",
    "behind_best_head": "the same among the pairs with this tail",
    "behind_best_tail": "the same among the pairs with this head",
    "behind_best_relation": "the same among this pair's relations",
}
