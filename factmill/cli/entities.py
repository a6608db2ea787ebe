"""`entity`."""

from argparse import Namespace

from factmill.cli.options import Commands, add_command
from factmill.cli.output import print_escaped
from factmill.workspace import Workspace

NEXT_RUN = "The next run applies that."


def register_commands(commands: Commands) -> None:
    summary = "Accept, merge or reject a new entity, or split any entity."
    parser = commands.add_parser("entity", help=summary, description=summary)
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    handlers = {
        "accept": handle_accept,
        "merge": handle_merge,
        "split": handle_split,
        "reject": handle_reject,
        "undo": handle_undo,
    }
    parsers = {name: add_command(actions, name, handler) for name, handler in handlers.items()}
    for name, action_parser in parsers.items():
        action_parser.add_argument("entity", metavar="ENTITY", help="an id or a name")
        if name != "undo":
            action_parser.add_argument("--reason", default="", help="why")
    parsers["accept"].add_argument(
        "--type",
        dest="types",
        metavar="TYPE",
        action="append",
        default=[],
        help="its type; repeat it for several (default: the type that was recognised)",
    )
    parsers["merge"].add_argument("into", metavar="OTHER", help="a new entity, or one of the KB")
    parsers["split"].add_argument("doc_ids", metavar="DOC_ID", nargs="+")
    parsers["split"].add_argument(
        "--into", metavar="OTHER", help="the entity in those documents (default: a new one)"
    )


def handle_accept(options: Namespace) -> None:
    """Accept a new entity, without editing the KB."""
    workspace = Workspace(options.workspace)
    decision = workspace.accept_entity(options.entity, types=options.types, reason=options.reason)
    types = decision.new_type or "no type"
    print_escaped(f"{decision.name} is a known entity ({decision.new_id}, {types}). {NEXT_RUN}")


def handle_merge(options: Namespace) -> None:
    """Merge a new entity into another entity."""
    workspace = Workspace(options.workspace)
    decision = workspace.merge_entity(options.entity, options.into, reason=options.reason)
    other = f"{decision.new_name} ({decision.new_id})"
    print_escaped(f"{decision.name} ({decision.entity_id}) is {other}. {NEXT_RUN}")


def handle_split(options: Namespace) -> None:
    """Reassign an entity's mentions in some documents to another entity."""
    decision = Workspace(options.workspace).split_entity(
        options.entity, options.doc_ids, into=options.into, reason=options.reason
    )
    other = f"{decision.new_name or 'another entity'} ({decision.new_id})"
    print_escaped(f"In {', '.join(decision.doc_ids)}, {decision.name} is {other}. {NEXT_RUN}")


def handle_reject(options: Namespace) -> None:
    """Reject a new entity, and withdraw its facts."""
    decision = Workspace(options.workspace).reject_entity(options.entity, reason=options.reason)
    entity = f"{decision.name} ({decision.entity_id})"
    print_escaped(f"{entity} is no entity, and its facts are withdrawn.")


def handle_undo(options: Namespace) -> None:
    """Undo the last decision on an entity."""
    decision = Workspace(options.workspace).undo_entity(options.entity)
    print_escaped(f"The decision to {decision.decision} {decision.name} is undone. {NEXT_RUN}")
