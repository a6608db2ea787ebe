from factmill.linking.linker import Linker
from factmill.linking.names import Matcher
from factmill.linking.profiles import Profile


def build_linker(entities, *, types=None, near=None, blocked=(), language="en", order=list):
    aliases = [
        (entity_id, name, "alias" if index else "name")
        for entity_id, names in entities.items()
        for index, name in enumerate(names)
    ]
    aliases += [(entity_id, text, "blocked") for entity_id, text in blocked]

    def profile(key):
        return Profile.from_types(
            (types or {}).get(key, []), (near or {}).get(key, []), entities[key][0]
        )

    return Linker(Matcher(order(aliases), plurals=True, language=language, profile=profile))


def link_names(entities, text, **kb):
    mentions = build_linker(entities, **kb).link_mentions(text)
    assert mentions == build_linker(entities, order=reversed, **kb).link_mentions(text)
    return [(text[item.start : item.end], item.entity_id) for item in mentions]
