"""A KB's tables, graphs and ontologies as records, which sql/ingest/kb.sql combines.

| A record's kind | Its cells |
|---|---|
| The name of a table in TABLES | Its columns, without `negated`, dates or an entity's description |
| triples, negatives | A fourth cell is the language-neutral form of a tail that is a typed number |
| negatives | head, relation, tail. With no tail, the head has no such relation at all. |
| period | A triple's four cells, and its start, its end, and `true`, `false` or '' for ended |
| literal | head, relation, text. It is a triple if the relation turns out to hold values. |
| hierarchy | head, relation, tail. It is a triple if both ends turn out to be entities. |
| label | id, name, '', rank. The id may be an entity's, a class's or a relation's. |
| alt_label, type | id, and the alias or type |
| description | id, description, and optionally the rank of its language |
| property | As for relations, but it counts only if a triple uses the relation |
| node | An id that a graph's triple uses, and a name made from it |
| cell_name | id, name, type, as given beside a triple. A list of entities comes first. |
| same_as | Two ids of one thing |
| no_entity | The id of a page, a label or an obsolete term. All that is said of it is dropped. |
"""

from factmill.formats.kb.headers import TABLES

__all__ = ["TABLES"]
