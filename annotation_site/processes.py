"""The web server and the worker as child processes that start and stop together."""

import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from csrr_model.errors import Refusal

QUEUES = "default,gpu"
SECONDS_TO_STOP = 5


def worker_command(queues: str = QUEUES) -> list[str]:
    celery = [sys.executable, "-m", "celery", "--app=annotation_site.celery", "--quiet"]
    return [*celery, "worker", f"--queues={queues}", "--without-gossip", "--without-mingle", "--without-heartbeat"]


def web_command(host: str, port: int) -> list[str]:
    gunicorn = [sys.executable, "-m", "gunicorn", "--config=python:annotation_site.gunicorn_config"]
    return [*gunicorn, f"--bind={host}:{port}"]


def require_free_port(host: str, port: int) -> None:
    if not 0 < port < 2**16:
        raise Refusal(f"--port must be from 1 to 65535, not {port}.")
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error}. Choose another --port or --host.") from error


def stop_on_terminate() -> None:
    """Makes SIGTERM and a closed terminal unwind like Ctrl-C, so that no child is left behind."""
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        # Under nohup. Children inherit the block, which also keeps it from Celery's and gunicorn's own handlers.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
    for name in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(name, signal.default_int_handler)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()  # safe: a worker's unfinished chunk is found again
        process.wait()


@contextmanager
def kept_running(command: list[str]) -> Iterator[None]:
    """Runs the command until the block ends, and starts it again whenever it dies."""
    ending = threading.Event()

    def keep() -> None:
        while not ending.is_set():
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)  # Celery's farewell would spoil --json
            while process.poll() is None:
                if ending.wait(0.2):
                    _stop(process)
            ending.wait(1)

    keeper = threading.Thread(target=keep)
    keeper.start()
    try:
        yield
    finally:
        ending.set()
        keeper.join()


@contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen(command)
    try:
        yield process
    finally:
        _stop(process)
