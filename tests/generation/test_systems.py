import shutil

import pytest

from csrr_model.errors import Refusal
from generation import systems
from generation.models import System
from generation.renaming import rename
from tests.generation.builders import imported_job

pytestmark = pytest.mark.django_db
URL = "http://127.0.0.1:1/v1"  # registering calls nothing


def test_only_an_admin_registers_what_makes_the_server_read_or_call(researcher, admin_user, checkpoint_folder):
    registrations = [
        lambda user: systems.register_checkpoint("", checkpoint_folder, user),
        lambda user: systems.register_hub_model("", "lab/tiny", user),
        lambda user: systems.register_endpoint("", URL, "big", user),
    ]
    for register in registrations:
        with pytest.raises(Refusal, match="Only an admin"):
            register(researcher)
    assert not System.objects.exists()
    assert [register(admin_user).name for register in registrations] == ["CSRR", "tiny", "big"]


def test_registering_again_returns_the_system_even_after_it_was_renamed(checkpoint):
    rename(checkpoint, "ours", None)
    assert systems.register_checkpoint("", checkpoint.folder, None) == checkpoint
    assert systems.register_checkpoint("ours", checkpoint.folder, None) == checkpoint
    assert systems.register_checkpoint("theirs", checkpoint.folder, None) != checkpoint


def test_a_checkpoint_in_the_data_folder_moves_with_it(home, settings, checkpoint_folder, admin_user):
    shutil.copytree(checkpoint_folder, home / "checkpoints" / "mine")
    system = systems.register_checkpoint("", "checkpoints/mine", admin_user)
    settings.HOME = home.rename(home.with_name("moved"))
    assert systems.manifest_of(system).label == "CSRR"


@pytest.mark.parametrize("path, message", [("nowhere", "not a checkpoint folder"), ("a\0b", "not a usable path")])
def test_a_folder_without_a_checkpoint_is_refused(path, message, admin_user):
    with pytest.raises(Refusal, match=message):
        systems.register_checkpoint("", path, admin_user)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"url": "127.0.0.1:1/v1"}, "must look like"),
        ({"url": "http://127.0.0.1:99999"}, "must look like"),
        ({"url": "http://me:secret@127.0.0.1:1/v1"}, "no password or query"),
        ({"url": f"{URL}?key=secret"}, "no password or query"),
        ({"key_variable": "sk-secret"}, "not the key itself"),
        ({"key_variable": "DATABASE_URL"}, "ends in _KEY or _TOKEN"),
        ({"concurrency": 0}, "from 1 to 64"),
        ({"model": " "}, "knows the model by"),
        ({"name": "a\ud800"}, "cannot be stored"),
        ({"name": "x" * 201}, "the limit is 200"),
    ],
)
def test_a_bad_endpoint_is_refused_without_repeating_a_secret(change, message):
    with pytest.raises(Refusal, match=message) as refusal:
        systems.register_endpoint(**{"name": "chat", "url": URL, "model": "big", "owner": None} | change)
    assert "secret" not in str(refusal.value)


def test_the_address_may_be_pasted_with_its_route():
    assert systems.register_endpoint("", f"{URL}/chat/completions/", "big", None).settings["url"] == URL


def test_researchers_see_no_path_or_address(researcher, admin_user, checkpoint):
    local = systems.register_hub_model("", "/srv/models/tiny", None, prompt="Hi")
    endpoint = systems.register_endpoint("", URL, "lab/big", None, prompt="Hi", key_variable="LAB_KEY")
    assert [systems.settings_for(each, researcher) for each in (checkpoint, local, endpoint)] == [
        {},
        {"model": "tiny", "prompt": "Hi"},
        {"model": "lab/big", "prompt": "Hi"},
    ]
    assert systems.settings_for(endpoint, admin_user)["url"] == URL


def test_a_name_that_two_systems_share_asks_for_an_id(checkpoint):
    imported_job(systems=("CSRR",))
    assert systems.find_system("CSRR") == checkpoint
    twin = systems.register_hub_model("CSRR", "lab/tiny", None)
    choice = rf"{checkpoint.pk} \(Checkpoint tiny-csrr\), {twin.pk} \(Hugging Face model lab/tiny\)"
    with pytest.raises(Refusal, match=choice):
        systems.find_system("CSRR")
    assert systems.find_system(str(twin.pk)) == twin
    with pytest.raises(Refusal, match=r"no system '9+'\. There are: .*'CSRR'"):
        systems.find_system("9" * 30)
