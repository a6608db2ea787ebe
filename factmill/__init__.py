"""Fill the gaps in a knowledge base from text, with no labelling."""

import os
from typing import TYPE_CHECKING

from factmill.errors import BusyError, FactmillError, InputError

if TYPE_CHECKING:
    from factmill.workspace import Workspace

__all__ = ["BusyError", "FactmillError", "InputError", "Workspace"]
__version__ = "0.3.0"

# Prefect, the Hugging Face client and ONNX Runtime read these as they are imported.
os.environ["DO_NOT_TRACK"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["PREFECT_SERVER_ANALYTICS_ENABLED"] = "false"
os.environ["PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY"] = "false"
# OpenMP's threads otherwise spin while they wait, and beside any other process training collapses.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def __getattr__(name: str) -> object:
    # Imported on first use, so that `factmill.models` runs on a host without DuckDB.
    if name == "Workspace":
        from factmill.workspace import Workspace

        return Workspace
    raise AttributeError(f"module 'factmill' has no attribute {name!r}")
