from datetime import timedelta

import pytest

from generation.systems import register_checkpoint
from tests.generation.builders import dialogue_corpus
from tests.generation.chat_server import ChatServer


@pytest.fixture(scope="session")
def checkpoint_folder(tmp_path_factory):
    """A tiny CSRR that trained for a few steps on the training split of `dialogue_corpus()`."""
    from csrr_model.training import train
    from tests.csrr_model.tiny import QUICK

    folder = tmp_path_factory.mktemp("models") / "tiny-csrr"
    overrides = QUICK | {"min_count": 1, "common_words": 0}
    train("csrr", dialogue_corpus(), folder, overrides=overrides, device="cpu", precision="fp32", quiet=True)
    return folder


@pytest.fixture
def checkpoint(db, checkpoint_folder):
    return register_checkpoint("", checkpoint_folder, None)


@pytest.fixture
def chat_server():
    with ChatServer() as server:
        yield server


@pytest.fixture
def no_pause(monkeypatch):
    """Work that crashed is tried again at once."""
    monkeypatch.setattr("generation.worker.leases.PAUSE_AFTER_CRASH", timedelta(seconds=-1))


@pytest.fixture
def home(settings, tmp_path):
    """An empty data folder."""
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    return settings.HOME
