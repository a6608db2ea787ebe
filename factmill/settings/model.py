"""The settings under [model]."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, ValidationInfo, field_validator, model_validator

from factmill.errors import InputError
from factmill.settings.presets import (
    DEBERTA,
    LARGE_VERIFIER,
    MINILM,
    PRESETS,
    READERS,
    TEACHER,
    VERIFIER,
)
from factmill.settings.section import Section

LARGE_VERIFIER_BUDGET = 20


class ModelSettings(Section):
    name: str = Field(
        "default",
        description=f"The preset: {', '.join(PRESETS)}. If unset, a CUDA card trains large.",
    )
    encoder: str = Field(
        DEBERTA, description="A Hugging Face name, or a directory (relative to the workspace)."
    )
    layers: int = Field(
        0,
        ge=0,
        description="How many of its layers the default model keeps. 0 keeps two thirds, or one "
        "third of a DeBERTa's.",
    )
    phrase_encoder: str = Field(
        "",
        description="The encoder for phrase, name and description similarity. If unset, "
        "all-MiniLM-L6-v2 with the default `encoder`, and otherwise `encoder`.",
    )
    teacher: str = Field(
        TEACHER,
        description="An entailment model that labels English passages for the reader. Empty: none.",
    )
    verifier: str = Field(
        "",
        description="An entailment model that checks candidates. If unset, "
        "deberta-v3-base-zeroshot-v2.0 with the default `teacher` (large on a CUDA "
        "card), and otherwise `teacher`.",
    )
    verify: bool = Field(
        True, description="Whether the verifier checks candidates. It applies at the next run."
    )
    verifier_budget: PositiveInt = Field(
        10,
        description=f"The candidates checked in a passage. If unset, the large verifier checks "
        f"{LARGE_VERIFIER_BUDGET}. It applies at the next run.",
    )
    writer: str = Field("", description="Accepted and ignored.")
    paraphrases: str = Field(
        "",
        description="A file of paraphrases for relation aliases: PPDB, or two columns with a tab.",
    )
    types: bool = Field(True, description="Whether the network is given the entities' types.")
    signatures: bool = Field(
        True, description="Whether only pairs whose types fit a relation are candidates."
    )
    prior: bool = Field(True, description="Whether the text score is blended with the prior.")
    epochs: int = Field(0, ge=0, description="Training epochs. 0 derives them from the data size.")
    learning_rate: float = Field(4e-4, gt=0, description="The peak learning rate.")
    int8: bool = Field(True, description="Whether the default model scores in 8 bits on a CPU.")
    max_passages: int = Field(
        10_000, ge=1, description="The default model trains on a sample of this many passages."
    )
    min_examples: int = Field(
        3,
        ge=1,
        description="A relation with no usable template needs this many aligned training pairs.",
    )
    seed: int = Field(0, ge=0, lt=2**31, description="The seed of every random choice in training.")
    keep: int = Field(
        3, ge=1, description="How many earlier live models, and unpromoted candidates, are kept."
    )
    reader: str = Field(
        "passage",
        description="passage, or a sentence reader: pcnn, bigru, bigru-gcn, transformer. "
        "The settings after this one are for sentence readers only.",
    )
    pooling: Literal["max", "mean", "one", "attention", "selective"] = Field(
        "max", description="Over a bag's sentences: max, mean, one, attention or selective."
    )
    aliases: bool = Field(False, description="Whether matched aliases are joined to each sentence.")
    dense: list[PositiveInt] = Field([], description="The sizes of the head's hidden layers.")
    activations: list[Literal["relu", "tanh", "sigmoid"]] = Field(
        [], description="For each dense layer: relu, tanh or sigmoid."
    )
    dropout: list[Annotated[float, Field(ge=0, lt=1)]] = Field(
        [0.5], description="After each dense layer, or on the bag's vector if there is none."
    )
    loss: Literal["sigmoid", "squared", "softmax", "balanced"] = Field(
        "sigmoid",
        description="sigmoid, squared, softmax, or balanced (softmax with class weights).",
    )
    optimiser: Literal["adam", "nadam", "adadelta", "sgd"] = Field(
        "adam", description="adam, nadam, adadelta or sgd."
    )
    batch_size: PositiveInt = Field(50, description="Bags in a training step.")
    max_bags: PositiveInt = Field(300_000, description="Training samples this many bags.")
    word_vectors: str = Field(
        "", description="A word2vec or GloVe file. Without one, skip-gram learns from the corpus."
    )
    parser: str = Field("", description="A trained spaCy pipeline, for dependency trees.")
    fine_tune: bool = Field(False, description="Whether the transformer reader is trained too.")
    paper_filters: bool = Field(
        False, description="Drop sentences with over 40 tokens between the pair, or nested names."
    )

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        if isinstance(values, dict) and isinstance(name := values.get("name"), str):
            return PRESETS.get(name, {}) | values
        return values

    @field_validator("name", "reader")
    @classmethod
    def _validate_choice(cls, value: str, info: ValidationInfo) -> str:
        noun, choices = ("models", PRESETS) if info.field_name == "name" else ("readers", READERS)
        if value not in choices:
            raise ValueError(f"the {noun} are {', '.join(choices)}")
        return value

    @property
    def reads_passages(self) -> bool:
        """Whether the reader takes whole passages, and not bags of sentences."""
        return self.reader == "passage"

    @property
    def similarity_encoder(self) -> str:
        """The encoder for phrase similarity, which DeBERTa was not trained for."""
        return MINILM if self.encoder == DEBERTA else self.encoder

    @property
    def effective_verifier(self) -> str:
        return self.verifier or (VERIFIER if self.teacher == TEACHER else self.teacher)

    def get_verifier_budget(self, verifier: str) -> int:
        """The default follows the stored model's `verifier`, so it is the same on every device."""
        if verifier == LARGE_VERIFIER and "verifier_budget" not in self.model_fields_set:
            return LARGE_VERIFIER_BUDGET
        return self.verifier_budget

    def with_gpu_defaults(self) -> Self:
        """Select `large` and the large verifier, unless a model or an encoder is set."""
        if self.model_fields_set & {"name", "reader", "encoder", "layers", "learning_rate"}:
            return self
        values = self.model_dump(exclude_unset=True) | {"name": "large"}
        if not self.verifier and self.teacher == TEACHER:
            values["verifier"] = LARGE_VERIFIER
        return self.model_validate(values)

    def _list_sentence_reader_overrides(self) -> list[str]:
        """Return the names of the settings after `reader` that differ from their defaults."""
        fields = type(self).model_fields
        names = list(fields)[list(fields).index("reader") + 1 :]
        return [name for name in names if getattr(self, name) != fields[name].default]

    def validate_for_training(self) -> None:
        """Validate constraints that only training needs, so that they never stop an update."""
        dense_count = len(self.dense)
        ignored = self._list_sentence_reader_overrides() if self.reads_passages else []
        problems = {
            f"{', '.join(ignored)}: for sentence readers only, and {self.name} reads passages. "
            "Remove that, or choose a model such as pcnn.": bool(ignored),
            f"{self.name} needs an encoder.": (
                self.reader in ("passage", "transformer") and not self.encoder
            ),
            "aliases needs a phrase_encoder.": (
                self.aliases and not ignored and not (self.phrase_encoder or self.encoder)
            ),
            "fine_tune is for the transformer reader, as in bert-side.": (
                self.fine_tune and self.reader not in ("passage", "transformer")
            ),
            "activations and dropout need one value for each dense layer.": (
                not self.reads_passages
                and (len(self.activations), len(self.dropout)) != (dense_count, dense_count or 1)
            ),
            f"{self.name} needs a trained spaCy pipeline. Install one (python -m spacy download "
            'en_core_web_sm) and set parser = "en_core_web_sm".': (
                self.reader == "bigru-gcn" and not self.parser
            ),
        }
        if errors := [problem for problem, applies in problems.items() if applies]:
            raise InputError("\n  ".join(["Settings to correct under [model]:", *errors]))
