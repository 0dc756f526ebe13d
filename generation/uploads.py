"""Files sent through the browser or the API: read for a preview, then stored if their owner confirms."""

import os
import time
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile
from django.db.models.functions import Now

from csrr_model.corpora import read_corpus
from csrr_model.errors import BadFile, Refusal
from csrr_model.sources import MAX_BYTES, MB, check_size, codec
from generation import previews
from generation.corpora import import_corpus
from generation.imports import add_outputs, import_responses, lines_as_responses
from generation.models import Corpus, Job, Upload
from generation.names import MAX_NAME, checked_name
from generation.responses_file import MAX_FILE_BYTES, ResponseSet, read_lines, read_responses
from generation.waking import wake

LIMITS = {"corpus": MAX_BYTES, "responses": MAX_FILE_BYTES, "lines": MAX_FILE_BYTES}
# Larger files take more than a few seconds, so a worker reads them.
READ_IN_REQUEST = 8 * MB
PACKED_READ_IN_REQUEST = 1 * MB
KEPT_FOR = timedelta(days=1)


def receive(
    file: UploadedFile,
    holds: str,
    owner: User,
    *,
    name: str = "",
    encoding: str = "utf-8",
    job: Job | None = None,
    confirmed: bool = False,
) -> Upload:
    """An empty name becomes the file's. `confirmed` skips the preview."""
    file_name = "".join(filter(str.isprintable, file.name or "")) or "upload"
    name = checked_name(name or file_name.rpartition(".")[0][:MAX_NAME] or file_name[:MAX_NAME])
    check_size(file_name, file.size or 0, LIMITS[holds])
    codec(encoding)
    if holds == Upload.Holds.LINES and not job:
        raise Refusal("One response a line needs a job, whose contexts the lines answer.")
    if holds == Upload.Holds.CORPUS and job:
        raise Refusal("A corpus cannot be added to a job.")
    upload = Upload(owner=owner, holds=holds, name=name, file_name=file_name, encoding=encoding, job=job)
    upload.file, upload.confirmed = f"uploads/{uuid4().hex}", confirmed
    upload.path.parent.mkdir(exist_ok=True)
    try:
        with upload.path.open("wb") as copy:
            copy.writelines(file.chunks())
        upload.leased_until = _lease(upload)
        upload.save()
        _begin(upload)
    except BaseException:
        discard(upload)
        raise
    return upload


def confirm(upload: Upload) -> None:
    """Confirming twice stores once."""
    if upload.error:
        raise Refusal(upload.error)
    if not upload.confirmed and upload.pending:
        raise Refusal("The file is still being read. Confirm it when its preview is ready.")
    row = Upload.objects.filter(pk=upload.pk)
    if not upload.confirmed and row.filter(confirmed=False).update(
        confirmed=True, pending=True, attempts=0, leased_until=_lease(upload)
    ):
        upload.confirmed = True
        try:
            _begin(upload)
        except Exception:
            row.filter(pending=True).update(confirmed=False, pending=False)
            raise
    upload.refresh_from_db()


def advance(upload: Upload) -> None:
    """Make the preview or, once confirmed, store the file's content."""
    if not upload.path.exists():
        raise BadFile(
            f"{upload.file_name} is not in this host's data folder. Upload it again; "
            "workers of the default queue must share the web server's folder."
        )
    if upload.confirmed:
        _store(upload)
        upload.path.unlink(missing_ok=True)
    else:
        Upload.objects.filter(pk=upload.pk, confirmed=False).update(pending=False, error="", preview=_preview(upload))


def withdraw(upload: Upload) -> None:
    if upload.confirmed and upload.pending:
        raise Refusal("The file is being stored, and cannot be withdrawn now. Delete the result afterwards.")
    discard(upload)


def discard(upload: Upload) -> None:
    upload.path.unlink(missing_ok=True)
    if upload.pk:
        Upload.objects.filter(pk=upload.pk).delete()


def discard_old() -> None:
    """Files go by their own age, since deleting a job or an account takes its uploads' rows along."""
    Upload.objects.filter(created_at__lt=Now() - KEPT_FOR).delete()
    for path in (settings.HOME / "uploads").glob("*"):
        if time.time() - path.stat().st_mtime > KEPT_FOR.total_seconds():
            path.unlink(missing_ok=True)


def _is_small(upload: Upload) -> bool:
    try:
        with upload.path.open("rb") as file:
            packed, size = file.read(2) in (b"PK", b"\x1f\x8b"), file.seek(0, os.SEEK_END)
    except FileNotFoundError:  # another confirmation has stored it, or `advance` will say that it is gone
        return True
    return size <= (PACKED_READ_IN_REQUEST if packed else READ_IN_REQUEST)


def _lease(upload: Upload) -> Any:
    """Keeps workers off a file that the request reads itself, unless the web server dies over it."""
    return Now() + timedelta(minutes=5) if _is_small(upload) else None


def _begin(upload: Upload) -> None:
    if _is_small(upload):
        advance(upload)
    else:
        wake([upload.queue])
    upload.refresh_from_db()


def _preview(upload: Upload) -> dict[str, Any]:
    if upload.holds == Upload.Holds.CORPUS:
        return previews.of_corpus(read_corpus(upload.path, name=upload.file_name, encoding=upload.encoding))
    return previews.of_responses(_read_outputs(upload), upload.job)


def _store(upload: Upload) -> None:
    def mark_stored(result: Corpus | Job) -> None:
        row = Upload.objects.filter(pk=upload.pk, pending=True)
        if not row.update(pending=False, error="", **{result.noun: result}):
            raise Refusal(f"{upload.file_name} has been stored or deleted already.")

    if upload.holds == Upload.Holds.CORPUS:
        options = {"encoding": upload.encoding, "file_name": upload.file_name}
        import_corpus(upload.name, upload.path, upload.owner, along=mark_stored, **options)
    elif upload.job:
        add_outputs(upload.job, _read_outputs(upload), mark_stored)
    else:
        import_responses(upload.name, _read_outputs(upload), upload.owner, mark_stored)


def _read_outputs(upload: Upload) -> ResponseSet:
    if upload.job and upload.holds == Upload.Holds.LINES:
        lines = read_lines(upload.path, name=upload.file_name, encoding=upload.encoding)
        return lines_as_responses(upload.job, upload.name, lines, upload.file_name)
    return read_responses(upload.path, name=upload.file_name, encoding=upload.encoding)
