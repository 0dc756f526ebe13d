"""Registering systems. A path, a hub model and an endpoint each make the server read or call something."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet

from csrr_model.errors import Refusal
from csrr_model.manifest import Manifest, read_manifest
from generation.models import FLOORS, Queue, System
from generation.names import checked_name, find

DEFAULT_PROMPT = "Continue this conversation as a person would. Reply with the next turn only, in one or two sentences."
STOCK_PHRASE = "I don't know."
NO_REFERENCE = "This context has no reference."
MAX_CONCURRENCY = 64
# The ending keeps the site's own secrets, such as DATABASE_URL, from being sent anywhere.
KEY_VARIABLE = re.compile(r"[A-Z][A-Z0-9_]*_(KEY|TOKEN)")
ABOUT = {
    "checkpoint": "A model trained with csrr_model.",
    "file": "Responses that were generated elsewhere. It cannot answer new contexts.",
    "hub": "A causal or sequence-to-sequence model, run by a worker.",
    "endpoint": "A model behind a chat completions API.",
    "reference": "What the person really said next.",
    "random": "A reply drawn at random from the training split.",
    "stock": f"Always “{STOCK_PHRASE}”",
    "retrieval": "The reply to the training turn that is most like the context's last.",
}


def register_checkpoint(name: str, path: Path | str, owner: User | None, *, shared: bool = True) -> System:
    """An empty name becomes the model's name in the paper."""
    _require_admin(owner)
    # A site has no working directory that its users know.
    folder = _absolute(path, Path.cwd() if owner is None else settings.HOME)
    manifest = read_manifest(folder)
    stored = folder.relative_to(settings.HOME) if folder.is_relative_to(settings.HOME) else folder
    return _register(name, manifest.label, System.Kind.CHECKPOINT, {"path": str(stored)}, owner, shared)


def register_hub_model(
    name: str, model: str, owner: User | None, *, prompt: str = DEFAULT_PROMPT, shared: bool = True
) -> System:
    _require_admin(owner)
    if not model.startswith("/") and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", model):
        raise Refusal(f"{model!r} is neither a model id like HuggingFaceTB/SmolLM2-135M-Instruct nor an absolute path.")
    return _register(name, Path(model).name, System.Kind.HUB, {"model": model, "prompt": prompt}, owner, shared)


def register_endpoint(
    name: str,
    url: str,
    model: str,
    owner: User | None,
    *,
    prompt: str = DEFAULT_PROMPT,
    key_variable: str = "",
    concurrency: int = 4,
    shared: bool = True,
) -> System:
    _require_admin(owner)
    if key_variable and not KEY_VARIABLE.fullmatch(key_variable):
        raise Refusal(
            "Give the name of the environment variable that holds the key, not the key itself. "
            "The name is in capitals and ends in _KEY or _TOKEN, like OPENAI_API_KEY."
        )
    if not model.strip():
        raise Refusal("Give the name that the endpoint knows the model by.")
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise Refusal(f"The number of requests at once must be from 1 to {MAX_CONCURRENCY}, not {concurrency}.")
    chosen = {"model": model, "prompt": prompt, "key_variable": key_variable, "concurrency": concurrency}
    return _register(name, model, System.Kind.ENDPOINT, {"url": _base_url(url), **chosen}, owner, shared)


def add_floors() -> None:
    """Called wherever systems are listed or looked up, so that every site has them."""
    if System.objects.filter(kind__in=FLOORS).count() < len(FLOORS):
        floors = [System(name=System.Kind(kind).label, kind=kind, shared=True) for kind in FLOORS]
        System.objects.bulk_create(floors, ignore_conflicts=True)


def floor(kind: str) -> System:
    add_floors()
    return System.objects.get(kind=kind)


def find_system(name_or_id: str) -> System:
    """A system that can generate. On the command line a floor also goes by its kind."""
    add_floors()
    if name_or_id in FLOORS:
        return floor(name_or_id)
    return find(System.objects.exclude(kind=System.Kind.FILE), name_or_id)


def systems_for(user: User) -> QuerySet[System]:
    add_floors()
    return System.visible_to(user)


def settings_for(system: System, user: User) -> dict[str, Any]:
    """Where things are on the server is for admins only."""
    if user.is_superuser:
        return system.settings
    return {"model": system.origin, "prompt": system.settings["prompt"]} if "model" in system.settings else {}


def without_paths(system: System, message: str) -> str:
    """Any researcher may read why a system failed."""
    path = str(system.folder) if system.kind == System.Kind.CHECKPOINT else system.settings.get("model", "")
    return message.replace(path, system.origin) if path.startswith("/") else message


def queue_of(system: System) -> str:
    return Queue.GPU if system.kind in (System.Kind.CHECKPOINT, System.Kind.HUB) else Queue.DEFAULT


def manifest_of(system: System) -> Manifest:
    """Its refusal may be shown to any researcher, so it names no path."""
    try:
        return read_manifest(system.folder)
    except Refusal:
        raise Refusal(
            f"The folder of {system.name!r} holds no readable checkpoint on this host. "
            "The web server and every worker must see it at the path on the system's page."
        ) from None


def weights_of(system: System) -> str:
    """Names the weights that are in a checkpoint's folder now."""
    manifest = manifest_of(system)
    if manifest.best_step is None:
        raise Refusal(f"{system.name!r} has saved no weights yet. Wait for its first validation.")
    return f"{manifest.label}|seed:{manifest.seed}|step:{manifest.best_step}|corpus:{manifest.corpus_digest[:12]}"


def hub_is_installed() -> bool:
    return find_spec("transformers") is not None


def _register(name: str, own_name: str, kind: str, chosen: dict[str, Any], owner: User | None, shared: bool) -> System:
    """Registering the same thing again returns it, so that a script can be run twice."""
    wanted, fields = checked_name(name or own_name), {"kind": kind, "owner": owner}
    for system in System.objects.filter(**fields, whole=True).order_by("pk"):
        if system.settings == chosen and (not name or system.name == wanted):
            return system
    return System.objects.create(**fields, name=wanted, settings=chosen, shared=shared)


def _require_admin(user: User | None) -> None:
    if user and not user.is_superuser:
        raise Refusal("Only an admin may register a checkpoint, a hub model or an endpoint.")


def _absolute(path: Path | str, start: Path) -> Path:
    try:
        return (start / Path(path).expanduser()).resolve()
    except (OSError, RuntimeError, ValueError) as error:
        raise Refusal(f"{str(path)!r} is not a usable path: {error}") from None


def _base_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise Refusal("The address must look like https://api.example.org/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise Refusal("The address may hold no password or query. Put the key in an environment variable.")
    return url.rstrip("/").removesuffix("/chat/completions")
