"""A Prefect server on an inherited socket. It exits when its parent does, even on SIGKILL."""

import gc
import os
import socket
import sys
import threading

MIGRATE_VARIABLE = "PREFECT_SERVER_DATABASE_MIGRATE_ON_START"


def main() -> None:
    descriptor, mode = sys.argv[1:]
    threading.Thread(target=_exit_with_parent, daemon=True).start()

    gc.disable()  # Startup allocates many objects and few reference cycles.
    import uvicorn
    from prefect.server.api.server import create_app

    # A temporary server's records are never read, so its background services are disabled.
    is_temporary = mode == "temporary"
    app = create_app(ephemeral=is_temporary, webserver_only=is_temporary)
    gc.freeze()
    gc.enable()
    # The lifespan migrates the database, and starts a polling worker that a flow run does not use.
    needs_lifespan = not is_temporary or os.environ[MIGRATE_VARIABLE] == "True"
    config = uvicorn.Config(app, log_level="error", lifespan="on" if needs_lifespan else "off")
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


def _exit_with_parent() -> None:
    """Block until the parent's end of the stdin pipe is closed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
