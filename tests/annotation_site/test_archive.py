import zipfile

import pytest

from annotation_site.backups import archive, databases
from csrr_model.errors import Refusal
from generation import systems

pytestmark = pytest.mark.django_db


def test_a_backup_holds_neither_itself_nor_weights_that_are_being_written(settings, tmp_path, monkeypatch):
    settings.HOME = tmp_path
    monkeypatch.setattr(databases, "dump", lambda path: path.touch())
    (folder := tmp_path / "checkpoints").mkdir()
    for name in ("weights.safetensors", "weights.safetensors.partial"):
        (folder / name).touch()
    with zipfile.ZipFile(archive.back_up(folder / "backup.zip")) as backup:
        assert backup.namelist() == ["rejoinder.sqlite3", "checkpoints/weights.safetensors"]


def test_a_restore_does_not_replace_registered_systems_unasked(tmp_path):
    systems.add_floors()
    assert not archive.in_use()
    systems.register_hub_model("", "some/model", owner=None)
    with pytest.raises(Refusal, match="--replace"):
        archive.restore(tmp_path / "backup.zip", replace=False)
