"""A seeded stateful test of verdicts, decisions, KB edits, document edits and runs.

The invariant: every exported fact was accepted by a person, about the mentions that it now stands
for, and no acceptance disappears unlisted.

A run takes about a second, so many independent state machines share one workspace and its runs.
FACTMILL_TEST_SEED and FACTMILL_TEST_ROUNDS select a longer search.
"""

import os
import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pprint import pformat

from factmill import InputError
from factmill.curation import identities
from factmill.curation.overlay import open_with_overlay
from factmill.curation.verdicts import VerdictRequest, record_verdicts
from factmill.layout import Layout
from tests.curation.rule_workspace import RuleWorkspace
from tests.helpers import append_text, query_rows, write_file

SEED = int(os.environ.get("FACTMILL_TEST_SEED", "0"))
ROUND_COUNT = int(os.environ.get("FACTMILL_TEST_ROUNDS", "5"))
MACHINE_COUNT = 24
JUDGED_WEIGHT = 4
DECISIONS = ["merge", "split", "split", "undo", "undo", "accept_entity", "reject_entity"]
KB_EDITS = ["list_name", "toggle_alias", "change_id", "remove_entity"]
DOCUMENT_EDITS = ["add_document", "edit_document", "rename_document", "delete_document"]


@dataclass(eq=False)
class Document:
    doc_id: str
    name: str
    city: str
    prefix: str = ""
    is_split_off: bool = False
    entity_id: str | None = None  # Of the person's mention, at the last run that had it.
    step_count: int = 0  # The machine's number of decisions and KB edits at that run.


@dataclass
class Acceptance:
    line: int
    head_id: str
    city: str
    documents: list[Document] = field(default_factory=list)  # Those whose mention was judged.


@dataclass
class Snapshot:
    """What the last run published."""

    mentions: dict[str, str]  # The entity of each document's person.
    list_exported: set[tuple[str, str]]
    listed_lines: set[int]
    facts_by_line: dict[int, tuple[str, str]]


class Machine:
    """Two spellings of a name, three cities, and a KB person with another name."""

    def __init__(self, index, root):
        self.rng, self.root = random.Random(f"{SEED} {index}"), root
        self.tag = f"{chr(ord('a') + index)}zz"
        self.names = [f"Jorun Vel{self.tag}", f"Kasimir Dor{self.tag}"]
        self.cities = [f"{stem}{self.tag}" for stem in ("mar", "tor", "bel")]
        self.host_id = f"host-{self.tag}"
        self.kb_names = {self.host_id: f"Ottokar Hos{self.tag}"}
        self.aliases, self.redirects = [], []
        self.documents, self.acceptances, self.decided_ids = [], [], []
        self.rejected_ids, self.log = set(), []
        self.serial_numbers, self.step_count = count(), 0
        for _ in range(3):
            self.add_document()
        self.repeat_document()

    def judge_fact(self, snapshot, next_line):
        """Return the verdicts of one action on a fact of the last run."""
        if not (linked := self.get_linked_documents(snapshot)):
            return []
        document = self.rng.choice(linked)
        head_id, city = document.entity_id, document.city
        evidence = [each for each in linked if (each.entity_id, each.city) == (head_id, city)]
        action = self.rng.choice(["accepted"] * 3 + ["rejected", "proposed", "tail", "head"])
        self.log.append((action, head_id, city, next_line))
        triple = (head_id, "born_in", city)
        requests = [VerdictRequest(triple, action)]
        if action == "tail":
            corrected = (head_id, "born_in", self.rng.choice(sorted(set(self.cities) - {city})))
        elif action == "head":
            corrected, evidence = (self.host_id, "born_in", city), []
            if head_id == self.host_id:
                return []
        if action in ("head", "tail"):
            rejection = VerdictRequest(triple, "rejected", corrected_to=corrected)
            requests = [VerdictRequest(corrected, "accepted"), rejection]
        for request in requests:
            self.acceptances = [
                each
                for each in self.acceptances
                if snapshot.facts_by_line.get(each.line) != request.triple[::2]
                or (request.verdict == "accepted" and each.line not in snapshot.listed_lines)
            ]
        if requests[0].verdict == "accepted":
            self.acceptances.append(Acceptance(next_line, *requests[0].triple[::2], evidence))
        return requests

    def change_state(self, snapshot, layout, session):
        actions = self.rng.choice([DECISIONS, DECISIONS, KB_EDITS, DOCUMENT_EDITS])
        action = self.rng.choice(list(filter(self.is_enabled, actions)))
        self.log.append(action)
        self.step_count += action not in DOCUMENT_EDITS
        if action not in DECISIONS:
            getattr(self, action)()
        elif linked := self.get_linked_documents(snapshot):
            with suppress(InputError):  # A refused decision changes nothing.
                self.log.append(self.decide(action, linked, layout, session)[:10])

    def is_enabled(self, action):
        """False for an action that has nothing to act on."""
        if action in ("change_id", "remove_entity"):
            return len(self.kb_names) > 1
        return action != "undo" or bool(self.decided_ids)

    def decide(self, action, linked, layout, session):
        """A decision most often concerns a mention that an acceptance is anchored to."""
        judged = [each for acceptance in self.acceptances for each in acceptance.documents]
        weights = [JUDGED_WEIGHT if each in judged else 1 for each in linked]
        (document,), other = self.rng.choices(linked, weights), self.rng.choice(linked)
        arguments = (layout, session, document.entity_id)
        into = self.rng.choice([other.entity_id, self.host_id])
        if action == "undo":
            entity_id = self.rng.choice(self.decided_ids)
            undone = identities.undo_entity(layout, session, entity_id)
            self.rejected_ids.discard(entity_id)
            for each in self.documents:
                each.is_split_off = False
            return undone
        if action == "split":
            target = self.rng.choice([None, None, into])
            decision = identities.split_entity(*arguments, [document.doc_id], target)
            document.is_split_off = True
        elif action == "merge":
            decision = identities.merge_entity(*arguments, into)
        else:
            decision = getattr(identities, action)(*arguments)
        self.decided_ids.append(decision.entity_id)
        if action == "reject_entity":
            self.rejected_ids.add(decision.entity_id)
        return decision

    def list_name(self):
        if (name := self.rng.choice(self.names)) not in self.get_kb_spellings():
            self.kb_names[self.make_id()] = name

    def toggle_alias(self):
        name = self.rng.choice(self.names)
        self.aliases = [] if self.aliases or name in self.get_kb_spellings() else [name]

    def change_id(self):
        if old_id := self.choose_listed_id():
            self.kb_names[new_id := self.make_id()] = self.kb_names.pop(old_id)
            self.redirects += [(old_id, new_id)] * self.rng.randrange(2)

    def remove_entity(self):
        self.kb_names.pop(self.choose_listed_id(), None)

    def add_document(self):
        name, city = self.rng.choice(self.names), self.rng.choice(self.cities)
        self.documents.append(document := Document(f"{self.make_id()}.txt", name, city))
        self.write_document(document)

    def repeat_document(self):
        """Add further evidence for a fact, which a split can then divide."""
        source = self.rng.choice(self.documents)
        self.documents.append(
            document := Document(f"{self.make_id()}.txt", source.name, source.city)
        )
        self.write_document(document)

    def edit_document(self):
        document = self.rng.choice(self.documents)
        document.prefix += "so, "
        self.write_document(document)

    def rename_document(self):
        path = self.root / "corpus" / (document := self.rng.choice(self.documents)).doc_id
        document.doc_id = path.rename(path.with_stem(self.make_id())).name

    def delete_document(self):
        if len(self.documents) > 1:
            document = self.documents.pop(self.rng.randrange(len(self.documents)))
            (self.root / "corpus" / document.doc_id).unlink()

    def check_invariant(self, snapshot):
        """Return how many acceptances are exported, exported under another id, and listed."""
        for document in self.documents:
            document.entity_id = snapshot.mentions.get(document.doc_id)
            document.step_count = self.step_count
        exported = {fact for fact in snapshot.list_exported if fact[1] in self.cities}
        justified, counts = set(), Counter()
        for acceptance in self.acceptances:
            head_id, city = fact = snapshot.facts_by_line[acceptance.line]
            context = pformat((acceptance, fact, self.log))
            if acceptance.line in snapshot.listed_lines:
                counts["listed"] += 1
            elif fact in exported:
                assert city == acceptance.city, context
                assert self.is_about(acceptance, head_id), context
                justified.add(fact)
                counts["exported" if head_id == acceptance.head_id else "moved"] += 1
            else:
                # A repeated acceptance is listed once, by its last line.
                is_listed = fact in map(snapshot.facts_by_line.get, snapshot.listed_lines)
                assert is_listed or acceptance.head_id in self.rejected_ids, context
        assert exported <= justified, pformat((exported, self.acceptances, self.log))
        return counts

    def is_about(self, acceptance, head_id):
        """Whether `head_id` is what the judged mentions stand for, or stood for when last seen."""
        if not acceptance.documents:
            return head_id == acceptance.head_id
        last_seen = [each for each in acceptance.documents if each in self.documents]
        if not last_seen and all(
            each.step_count == self.step_count for each in acceptance.documents
        ):
            last_seen = acceptance.documents
        if linked := [each for each in last_seen if each.entity_id]:
            if acceptance.head_id.startswith("provisional:"):
                return {each.entity_id for each in linked} == {head_id}
            # A KB entity also keeps a verdict while the linker prefers a namesake.
            return any(
                each.entity_id == head_id
                or (self.has_name(head_id, each.name) and not each.is_split_off)
                for each in linked
            )
        # Without a decision, a verdict reaches the KB's person only through an alias that stands.
        return head_id != self.host_id or bool(self.decided_ids or self.aliases)

    def has_name(self, entity_id, name):
        aliases = self.aliases if entity_id == self.host_id else []
        return name in (self.kb_names.get(entity_id), *aliases) or entity_id.startswith("local:")

    def get_linked_documents(self, snapshot):
        return [each for each in self.documents if snapshot.mentions.get(each.doc_id)]

    def get_kb_spellings(self):
        return [*self.kb_names.values(), *self.aliases]

    def choose_listed_id(self):
        return self.rng.choice(sorted(self.kb_names.keys() - {self.host_id}) or [None])

    def make_id(self):
        return f"{self.tag}-{next(self.serial_numbers)}"

    def write_document(self, document):
        text = f"{document.prefix}{document.name} was born in {document.city.title()}"
        write_file(self.root / "corpus" / document.doc_id, f"{text} ({self.make_id()}).")


def write_kb(root, machines):
    entities, aliases, redirects = ["id,name,type"], ["id,alias"], ["old_id,new_id"]
    for machine in machines:
        entities += [f"{key},{name},person" for key, name in machine.kb_names.items()]
        entities += [f"{city},{city.title()},city" for city in machine.cities]
        aliases += [f"{machine.host_id},{alias}" for alias in machine.aliases]
        redirects += map(",".join, machine.redirects)
    entities += ["ada,Ada Lovelace,person", "will,William King,person", "london,London,city"]
    for name, lines in {"entities": entities, "aliases": aliases, "redirects": redirects}.items():
        write_file(root / f"kb/{name}.csv", "\n".join(lines) + "\n")


def run_and_read(workspace, machines):
    write_kb(workspace.path, machines)
    workspace.run(allow_deletions=True)
    people = "SELECT doc_id, entity_id FROM mentions WHERE contains(text, ' ')"
    listed = "SELECT record FROM skipped WHERE path = 'reviews.jsonl'"
    reviews = query_rows(workspace, "SELECT line, head_id, tail_id FROM reviews")
    return Snapshot(
        dict(query_rows(workspace, people)),
        {(row["head"], row["tail"]) for row in workspace.export_records()},
        {line for (line,) in query_rows(workspace, listed)},
        {line: (head_id, tail_id) for line, head_id, tail_id in reviews},
    )


def test_exported_facts_were_accepted_and_no_acceptance_disappears(
    rule_workspace_directory, tmp_path
):
    workspace = RuleWorkspace(shutil.copytree(rule_workspace_directory, tmp_path / "workspace"))
    layout = Layout(workspace.path)
    machines = [Machine(index, workspace.path) for index in range(MACHINE_COUNT)]
    workspace.recognise_names([name for machine in machines for name in machine.names])
    append_text(workspace.path / "factmill.toml", "find_aliases = false\n")
    next_line, counts = 1, Counter()
    for round_index in range(ROUND_COUNT + 1):
        snapshot = run_and_read(workspace, machines)
        for machine in machines:
            counts += machine.check_invariant(snapshot)
        if round_index == ROUND_COUNT:
            break
        with open_with_overlay(layout) as session:
            requests = []
            for machine in machines:
                requests += machine.judge_fact(snapshot, next_line + len(requests))
            next_line += len(record_verdicts(layout, requests, session))
            for machine in machines:
                machine.change_state(snapshot, layout, session)
    assert min(counts[outcome] for outcome in ("exported", "moved", "listed")) >= 10, counts
