"""The data folder, which holds all of a site's state."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

MOVED_DATABASE = "moved_to_postgresql.sqlite3"


def prepare(home: Path) -> Path:
    home = home.expanduser().resolve()
    with contextlib.suppress(OSError):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (os.access(home, os.W_OK) and home.is_dir()):
        raise SystemExit(f"{home} is not a folder that this user can write to. Set REJOINDER_HOME to one.")
    return home


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # Linking a finished file lets exactly one of several starting processes choose the key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, contextlib.suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()


def local_address(home: Path) -> str:
    """Where `serve` last listened, so that links printed by other commands lead there."""
    port = home / "port"
    return f"http://127.0.0.1:{port.read_text() if port.exists() else 8000}"


def remember_port(home: Path, port: int) -> None:
    (home / "port").write_text(str(port))
