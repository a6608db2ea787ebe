"""Random edits to a workspace's corpus and KB."""

import csv
import json
import os

from tests.helpers import append_text, format_json_lines, write_file

CUES = ["was born in", "founded", "wrote", "married", "is the capital of", "visited"]


class Editor:
    """Each method whose name starts with edit_ makes one kind of change."""

    def __init__(self, root, rng):
        self.corpus, self.kb, self.root, self.rng = root / "corpus", root / "kb", root, rng

    def list_edits(self):
        return [getattr(self, name) for name in dir(self) if name.startswith("edit_")]

    def apply_random_edits(self, count):
        for edit in self.rng.choices(self.list_edits(), k=count):
            print(edit.__name__)
            edit()

    def read_table(self, name):
        with (self.kb / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))

    def write_table(self, name, table):
        with (self.kb / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(table)

    def choose_entity(self):
        return self.rng.choice(self.read_table("entities")[1:])

    def choose_file(self, pattern):
        return self.rng.choice(sorted(self.corpus.rglob(pattern)))

    def generate_name(self):
        return f"n{self.rng.randrange(10**9)}"

    def generate_sentence(self):
        one, other = self.choose_entity()[1], self.choose_entity()[1]
        again = self.rng.choice(["", f"{one.split()[-1]} liked novels and companies. "])
        return f"{one} {self.rng.choice(CUES)} {other}. {again}"

    def change_row(self, name, change):
        table = self.read_table(name)
        index = self.rng.randrange(1, len(table))
        table[index : index + 1] = change(table[index])
        self.write_table(name, table)

    def change_record(self, change):
        path = self.choose_file("*.jsonl")
        lines = path.read_text("utf-8").splitlines(keepends=True)
        index = self.rng.randrange(len(lines))
        lines[index] = change(lines[index])
        write_file(path, "".join(lines))

    def edit_add_document(self):
        text = "".join(self.generate_sentence() for _ in range(self.rng.choice([1, 3, 20])))
        write_file(self.corpus / f"{self.generate_name()}.txt", text)

    def edit_add_linked_document(self):
        ids = [self.choose_entity()[0], self.rng.choice(["google", "stranger"])]
        mentions = [{"start": 0, "end": 2, "id": ids[0]}, {"start": 11, "end": 13, "id": ids[1]}]
        record = {"id": self.generate_name(), "text": "He founded it.", "mentions": mentions}
        append_text(self.choose_file("*.jsonl"), format_json_lines(record))

    def edit_in_place(self):
        path = self.choose_file("*.txt")
        before = path.stat()
        words = path.read_text("utf-8").split(" ")
        self.rng.shuffle(words)
        write_file(path, " ".join(words))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def edit_record(self):
        sentence = json.dumps(self.generate_sentence())[1:-1]
        self.change_record(lambda line: line.replace(". ", f". {sentence}", 1))

    def edit_copy_document(self):
        (self.corpus / f"{self.generate_name()}.txt").write_bytes(
            self.choose_file("*.txt").read_bytes()
        )

    def edit_move_file(self):
        path = self.choose_file("*.*")
        path.rename(self.corpus / f"{self.generate_name()}{path.suffix}")

    def edit_delete_document(self):
        self.change_record(lambda _: "")
        if len(list(self.corpus.rglob("*.txt"))) > 2:
            self.choose_file("*.txt").unlink()

    def edit_add_entity(self):
        name = self.rng.choice(["company", "novel", "capital", self.choose_entity()[1]])
        entity_id = self.rng.choice(["stranger", self.generate_name()])
        kind = self.rng.choice(["", "person", "company|work", "planet"])
        self.change_row("entities", lambda row: [row, [entity_id, name, kind]])

    def edit_remove_entity(self):
        self.change_row("entities", lambda _: [])

    def edit_type(self):
        kind = self.rng.choice(["", "person", "city", "company|person"])
        self.change_row("entities", lambda row: [[*row[:2], kind]])

    def edit_add_alias(self):
        alias = self.rng.choice(["He", "she", "the city", self.choose_entity()[1].split()[-1]])
        self.change_row("aliases", lambda row: [row, [self.choose_entity()[0], alias]])

    def edit_remove_alias(self):
        self.change_row("aliases", lambda _: [])

    def edit_block_alias(self):
        alias = self.rng.choice(self.read_table("aliases")[1:])[1]
        self.write_table("blocked", [["alias"], [alias], [self.choose_entity()[1].split()[-1]]])

    def edit_add_triple(self):
        relation = self.rng.choice(["founded", "married_to", "novelty"])
        self.change_row("triples", lambda row: [row, [row[0], relation, self.choose_entity()[0]]])

    def edit_remove_triple(self):
        self.change_row("triples", lambda _: [])

    def edit_relation(self):
        alias, symmetric = self.rng.choice(CUES), self.rng.choice(["true", "false"])
        self.change_row("relations", lambda row: [[*row[:2], alias, symmetric, row[4]]])

    def edit_remove_relation(self):
        if len(relations := self.read_table("relations")) > 4:
            gone = relations.pop()[0]
            self.write_table("relations", relations)
            self.write_table(
                "triples", [row for row in self.read_table("triples") if row[1] != gone]
            )

    def edit_review(self):
        head, relation, tail = self.rng.choice(self.read_table("triples")[1:])
        verdict = self.rng.choice(["accepted", "rejected"])
        review = {"head_id": head, "relation": relation, "tail_id": tail, "verdict": verdict}
        append_text(self.root / "reviews.jsonl", format_json_lines(review))

    def truncate_record(self):
        self.change_record(lambda line: line[: self.rng.randrange(5, 40)] + "\n")
