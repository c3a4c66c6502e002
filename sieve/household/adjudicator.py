"""The adjudicator process that a household starts for itself, given a folder and its key.

It listens on loopback, prints one line (its address, or why it cannot start) and stops when its
standard input closes, so that it never outlives the command that started it.
"""

import os
import socket
import sys
import threading
from pathlib import Path

import uvicorn

from sieve.adjudication.app import make_app
from sieve.adjudication.server import open_adjudicator
from sieve.records.errors import SieveError
from sieve.scoring.round import count_round


def _stop_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)  # Every write is a transaction, so there is nothing to wind down.


def main(home: Path, household: str) -> None:
    """Serve one household until standard input closes."""
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    try:
        with (
            open_adjudicator(home, count_round) as adjudicator,
            socket.create_server(("127.0.0.1", 0)) as listener,
        ):
            adjudicator.pair(household)
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
            os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
            settings = uvicorn.Config(make_app(adjudicator), log_level="error", lifespan="off")
            uvicorn.Server(settings).run(sockets=[listener])
    except (SieveError, OSError) as error:
        print(" ".join(str(error).split()), flush=True)
        os._exit(SieveError.exit_status)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
