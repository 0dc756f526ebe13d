"""A file that is made while it is downloaded."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.http import HttpRequest, StreamingHttpResponse
from django.middleware.gzip import re_accepts_gzip
from django.utils.http import content_disposition_header
from isal import isal_zlib

GZIP_FORMAT = 16 + isal_zlib.MAX_WBITS


@dataclass(frozen=True)
class Export:
    file_name: str
    media_type: str
    pieces: Iterable[bytes]


def attachment(request: HttpRequest, file: Export) -> StreamingHttpResponse:
    pieces = file.pieces
    headers = {"Content-Disposition": content_disposition_header(True, file.file_name), "Cache-Control": "no-store"}
    if re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
        pieces, headers["Content-Encoding"] = _compressed(pieces), "gzip"
    return StreamingHttpResponse(pieces, content_type=file.media_type, headers=headers)


def _compressed(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The middleware's zlib would take as long as making the ratings export does."""
    compressor = isal_zlib.compressobj(wbits=GZIP_FORMAT)
    yield from filter(None, map(compressor.compress, pieces))
    yield compressor.flush()
