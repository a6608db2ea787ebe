"""Clusters of near-duplicate texts, such as reprints of one agency report.

A cluster is a connected component of a graph that depends only on the set of texts, so an update
gives the clusters of a rebuild.
"""

import re

import numpy as np
import pyarrow as pa
from rensa import RMinHash

from factmill.sql.store import BATCH_CHARACTERS, Store, compute_digest

SHINGLE_WORD_COUNT = 4
PERMUTATION_COUNT = 128
MIN_SIMILARITY = 0.6  # Jaccard similarity of two texts' shingles.
# In Chinese, Japanese and Thai, which have no spaces, each character is a token.
UNSPACED_SCRIPTS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(rf"[^\W{UNSPACED_SCRIPTS}]+|[{UNSPACED_SCRIPTS}]")
PARAMETERS = (RMinHash.ALGORITHM_VERSION, SHINGLE_WORD_COUNT, PERMUTATION_COUNT, MIN_SIMILARITY)


def update_clusters(store: Store) -> None:
    """Make the view `document_clusters` match `documents`."""
    if store.update_fingerprint("sketches", compute_digest(PARAMETERS)):
        store.execute("DELETE FROM sketches; DELETE FROM similar_contents")
    store.run("ingest/sketches", batch_bytes=BATCH_CHARACTERS)
    for index in store.fetch_column("SELECT DISTINCT batch_index FROM unsketched"):
        batch = store.query("FROM unsketched WHERE batch_index = $i", i=index).to_arrow_table()
        bands = [compute_bands(text) for text in batch["text"].to_pylist()]
        columns = [batch["content_id"], pa.array(bands, pa.list_(pa.uint64()))]
        store.append("new_sketches", pa.table(columns, names=["content_id", "bands"]))
    store.execute("DELETE FROM unsketched")
    store.run("ingest/near_duplicates", min_similarity=MIN_SIMILARITY)
    edges = store.query("SELECT DISTINCT first_id, content_id FROM similar_contents").fetchall()
    store.execute("DELETE FROM content_clusters")
    store.insert("content_clusters", _find_components(edges))


def compute_bands(text: str) -> list[int]:
    """The MinHash signature, ignoring case and punctuation. Each band packs four 16-bit values."""
    if not (tokens := TOKEN.findall(text.casefold())):
        return []
    windows = zip(*(tokens[offset:] for offset in range(SHINGLE_WORD_COUNT)), strict=False)
    sketch = RMinHash(num_perm=PERMUTATION_COUNT, seed=0)
    sketch.update([*map(" ".join, windows)] or [" ".join(tokens)])
    return list(np.array(sketch.digest()).astype("<u2").view("<u8").tolist())


def _find_components(edges: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return each node with the minimum node of its connected component."""
    if not edges:
        return []
    from scipy.cluster.hierarchy import DisjointSet

    components = DisjointSet(node for edge in edges for node in edge)
    for edge in edges:
        components.merge(*edge)
    subsets = {min(nodes): nodes for nodes in components.subsets()}
    return [(node, root) for root, nodes in subsets.items() for node in nodes]
