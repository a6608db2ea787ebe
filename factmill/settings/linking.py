"""The settings for mention detection and passage splitting."""

import codecs

from pydantic import Field, field_validator

from factmill.settings.section import Section

# The Windows code page of each language. All others use cp1252.
CODE_PAGES = {
    "cp1250": ["bs", "cs", "dsb", "hr", "hsb", "hu", "pl", "ro", "sk", "sl", "sq"],
    "cp1251": ["be", "bg", "ky", "mk", "ru", "sr", "tt", "uk"],
    "cp1253": ["el"],
    "cp1254": ["az", "tr"],
    "cp1255": ["he"],
    "cp1256": ["ar", "fa", "ur"],
    "cp1257": ["et", "lt", "lv"],
    "cp1258": ["vi"],
    "cp874": ["th"],
    "cp932": ["ja"],
    "cp949": ["ko"],
    "gb18030": ["zh"],
}


class LinkingSettings(Section):
    find_aliases: bool = Field(
        True, description="Whether abbreviations, endings and parts of names are linked too."
    )
    new_entities: bool = Field(True, description="Whether the default model finds NIL entities.")
    pronouns: bool = Field(
        True, description="Whether it resolves English pronouns and definite descriptions."
    )
    ner: str = Field(
        "",
        description="The named-entity recogniser: a spaCy pipeline, a Hugging Face token "
        "classifier, or none. If unset, dslim/distilbert-NER for English.",
    )

    @property
    def ner_model(self) -> str:
        return "" if self.ner == "none" else self.ner


class PassageSettings(Section):
    language: str = Field(
        "en", description="The texts' language, for sentence ends, case endings and the code page."
    )
    encoding: str = Field(
        "", description="The code page of files that are not Unicode. Unset, the language's."
    )
    max_characters: int = Field(
        3000, ge=200, le=10_000, description="Longer documents are read in overlapping windows."
    )
    max_mentions: int = Field(96, ge=8, le=256, description="A window's limit on mentions.")
    max_entities: int = Field(48, ge=8, le=256, description="A window's limit on entities.")

    @field_validator("encoding")
    @classmethod
    def _validate_encoding(cls, name: str) -> str:
        try:
            "a".encode(name or "ascii")
        except LookupError:
            raise ValueError("it must name a code page, such as cp1250 or shift_jis") from None
        return name

    @property
    def code_page(self) -> str:
        if self.encoding:
            return codecs.lookup(self.encoding).name
        defaults = (page for page, languages in CODE_PAGES.items() if self.language in languages)
        return next(defaults, "cp1252")
