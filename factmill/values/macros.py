"""The SQL macros for values."""

from typing import TYPE_CHECKING

from factmill.values.units import UNITS

if TYPE_CHECKING:
    from factmill.sql.session import Session


def define_value_macros(session: Session) -> None:
    """Define the macros of sql/values/macros.sql in `session`, which may be read-only."""
    units = UNITS.values()
    session.run(
        "values/macros",
        symbols=list(UNITS),
        dimensions=[unit.dimension for unit in units],
        factors=[float(unit.factor) for unit in units],
        offsets=[unit.offset for unit in units],
    )
