"""The predicates of common RDF vocabularies that denote names, types and metadata."""

import re

from factmill.formats.records import FACTMILL_IRI

RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
OWL, FOAF = "http://www.w3.org/2002/07/owl#", "http://xmlns.com/foaf/0.1/"
SKOS, SKOS_XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"
OBO, OBO_IN_OWL = "http://purl.obolibrary.org/obo/", "http://www.geneontology.org/formats/oboInOwl#"
DBPEDIA, WIKIBASE = "http://dbpedia.org/ontology/", "http://wikiba.se/ontology"
UCUM = "https://w3id.org/cdt/ucum"
FACTMILL_QUANTITY = (
    f"{FACTMILL_IRI}term:quantity"  # For the units that UCUM lacks, such as currencies.
)
# Datatypes whose literals are a number and a unit. cdt:length is a subtype of cdt:ucum.
QUANTITY_DATATYPE = re.compile(
    rf"https?://w3id\.org/(?:cdt/|lindt/custom_datatypes#)\w+|.*/ucum|{FACTMILL_QUANTITY}"
)


def _expand_schema_terms(*terms: str) -> list[str]:
    return [f"{scheme}://schema.org/{term}" for term in terms for scheme in ("http", "https")]


NAMES = {f"{RDFS}label", f"{SKOS}prefLabel", f"{FOAF}name", *_expand_schema_terms("name")}
ALIASES = {
    *(f"{SKOS}altLabel", f"{SKOS}hiddenLabel", f"{FOAF}nick", f"{DBPEDIA}alias"),
    *(f"{OBO_IN_OWL}hasExactSynonym", f"{OBO_IN_OWL}hasRelatedSynonym", f"{OBO_IN_OWL}hasSynonym"),
    f"{OBO}IAO_0000118",  # "alternative label"
    *_expand_schema_terms("alternateName"),
}
DESCRIPTIONS = {
    f"{RDFS}comment",
    f"{SKOS}definition",
    f"{OBO}IAO_0000115",
    *_expand_schema_terms("description"),
}
# The record kind, by predicate.
TEXTS = {
    **dict.fromkeys(NAMES, "label"),
    **dict.fromkeys(ALIASES, "alt_label"),
    **dict.fromkeys(DESCRIPTIONS, "description"),
    f"{OBO_IN_OWL}hasOBONamespace": "type",
}
LABEL_LINKS = {
    f"{SKOS_XL}prefLabel": "label",
    f"{SKOS_XL}altLabel": "alt_label",
    f"{SKOS_XL}hiddenLabel": "alt_label",
}
TYPE, SUBCLASS = f"{RDF}type", f"{RDFS}subClassOf"
# As the cells symmetric and single_valued.
FLAGS = {
    f"{OWL}SymmetricProperty": ["true", "false"],
    f"{OWL}FunctionalProperty": ["false", "true"],
}
REPLACED_BY = {
    f"{DBPEDIA}wikiPageRedirects",
    f"{OBO}IAO_0100001",  # "term replaced by"
    "http://purl.org/dc/terms/isReplacedBy",
}
ABOUT = set(_expand_schema_terms("about"))
# The subject of each is a page.
PAGE_LINKS = {f"{FOAF}primaryTopic", f"{DBPEDIA}wikiPageDisambiguates", f"{WIKIBASE}#wikiGroup"}

# Predicates with these prefixes hold metadata, or link to pages and other graphs.
METADATA_PREFIXES = (
    *(
        RDF,
        RDFS,
        OWL,
        SKOS_XL,
        OBO_IN_OWL,
        WIKIBASE,
        f"{OBO}IAO_",
        "http://www.w3.org/ns/prov#wasDerivedFrom",
    ),
    *(
        f"{SKOS}{term}"
        for term in ("exactMatch", "closeMatch", "inScheme", "topConceptOf", "hasTopConcept")
    ),
    *(f"{FOAF}{term}" for term in ("isPrimaryTopicOf", "depiction", "homepage", "page")),
    *(f"{DBPEDIA}{term}" for term in ("wikiPage", "thumbnail", "abstract")),
    "http://dbpedia.org/property/wikiPage",
    *_expand_schema_terms("sameAs"),
)
NO_ENTITY = re.compile(
    r"dbpedia\.org/resource/(?:Category|Template|File):"
    r"|/wiki/Special:(?:EntityData|FilePath)/"
    r"|/entity/statement/|/\.well-known/genid/|/(?:reference|value)/[0-9a-f]{32,40}$"
)
# Any Wikibase, on any host. A predicate's namespace gives its role in a statement.
WIKIBASE_ENTITY = re.compile(r"(.+)/entity/([QP]\d+)")
WIKIBASE_PREDICATE = re.compile(r"(.+)/prop/((?:[a-z-]+/)*)(P\d+)")
# How a query service writes a Wikibase's "unknown value": a skolem IRI, or a blank node's label.
UNKNOWN_VALUE = re.compile(r".+/\.well-known/genid/.+|_:\w+|t\d+")
INSTANCE_OF = "P31"
