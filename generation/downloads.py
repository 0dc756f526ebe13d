"""Public corpora and word vectors, fetched once and checked against their published checksums."""

import sys
from pathlib import Path
from typing import NamedTuple

from csrr_model.errors import Refusal


class Download(NamedTuple):
    url: str
    checksum: str

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


CORPORA = {
    "cornell": Download(
        "https://www.cs.cornell.edu/~cristian/data/cornell_movie_dialogs_corpus.zip",
        "sha256:3bde8a571f615201bc2d2453e22878090719638592f774720eddec739de8c900",
    ),
    # The v2 CSV files: the host of the raw dialogues is often down.
    "ubuntu": Download(
        "http://parl.ai/downloads/ubuntu/ubuntu.tar.gz",
        "sha256:87caf297381287247cbff3aa7cc2f4609f3b12c40e8535688168d7413740e0d0",
    ),
}
GOOGLE_NEWS = Download(
    "https://github.com/RaRe-Technologies/gensim-data/releases/download/"
    "word2vec-google-news-300/word2vec-google-news-300.gz",
    "md5:a5e5354d40acb95f9ec66d5977d140ef",
)


def download_corpus(name: str, folder: Path) -> Path:
    if name not in CORPORA:
        raise Refusal(f"Only {' and '.join(CORPORA)} can be downloaded. For {name!r}, give the path of your copy.")
    return fetch(CORPORA[name], folder)


def fetch(download: Download, folder: Path) -> Path:
    """The file's path in `folder`. A copy that is there already is kept if its checksum is right."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=30, chunk_size=1 << 20)
    by_hand = "Fetch the file another way and give its path."
    try:
        return Path(pooch.retrieve(download.url, download.checksum, download.file_name, folder, downloader=downloader))
    except requests.RequestException as error:
        answer = error.response
        cause = "the connection failed" if answer is None else f"the server answered {answer.status_code}"
        raise Refusal(f"Could not download {download.url}: {cause}. {by_hand}") from error
    except ValueError as error:
        raise Refusal(f"The download of {download.url} has the wrong checksum and was deleted. {by_hand}") from error
