"""Time and peak memory of the file readers and the metrics, on generated files.

python -m benchmarks.files [CASE ...]
"""

import argparse
import csv
import gzip
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

Command = list[str | Path]  # arguments to Python

REJOINDER = Path(sys.executable).with_name("rejoinder")
READ_RESPONSES = (
    "import sys; from generation.responses_file import read_responses;"
    "print(len(read_responses(sys.argv[1]).responses), 'responses')"
)
UBUNTU = {"training": 898_142, "valid": 19_560, "test": 18_920}
WORDS = [f"w{number}" for number in range(20_000)]


def sentences(words: int) -> Iterator[str]:
    """Endless text with Zipf's word frequencies and varied lengths."""
    draw = random.Random(0)
    pool = draw.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=1_000_000)
    while True:
        start = draw.randrange(len(pool) - 2 * words)
        yield " ".join(pool[start : start + draw.randint(1, 2 * words - 1)])


def write_ubuntu(folder: Path) -> Path:
    """The paper's split sizes in Serban's form, with 3 to 13 turns of 17 words on average."""
    corpus, turns = folder / "ubuntu", sentences(17)
    corpus.mkdir()
    for split, size in UBUNTU.items():
        with (corpus / f"raw_{split}_text.txt").open("w") as file:
            for number in range(size):
                file.write(" __eou__ __eot__ ".join(next(turns) for _ in range(3 + number % 11)) + " __eou__\n")
    return corpus


def write_kaggle(folder: Path) -> Path:
    """As many dialogues with one message a row, the form that holds most in memory while it is read."""
    path, turns = folder / "dialogueText.csv", sentences(17)
    with path.open("w") as file:
        file.write("folder,dialogueID,date,from,to,text\n")
        for number in range(sum(UBUNTU.values())):
            file.writelines(f"3,{number}.tsv,,user{turn % 2},,{next(turns)}\n" for turn in range(3 + number % 11))
    return path


def write_oversized(path: Path, megabytes: int, different_lines: int = 1) -> Path:
    """Text of about this size, packed as the name says. The fewer lines differ, the tighter it packs."""
    lines = "".join(f'["Tea?","{number % different_lines:07}"]\n' for number in range(53_000)).encode()
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(lines) * megabytes)
        return path
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("dialogues.jsonl", "w", force_zip64=True) as file,
    ):
        file.writelines([lines] * megabytes)
    return path


def write_responses(folder: Path, contexts: int) -> Path:
    path, texts = folder / "responses.csv", sentences(11)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["context_id", "context", "system", "response", "reference"])
        for key in range(contexts):
            context, reference = next(texts), next(texts)
            writer.writerows([key, context, system, next(texts), reference] for system in "abcd")
    return path


def write_vectors(folder: Path, count: int) -> Path:
    """As in Google News, three words in four have a capital."""
    path = folder / "vectors.bin"
    draw = random.Random(0)
    vectors = [array("f", (draw.random() - 0.5 for _ in range(300))).tobytes() for _ in WORDS]
    with path.open("wb") as file:
        file.write(b"%d 300\n" % count)
        for number in range(count):
            letter = b"w" if number < len(WORDS) or number % 4 == 0 else b"W"
            file.write(b"%b%d %b\n" % (letter, number, vectors[number % len(WORDS)]))
    return path


def score(folder: Path, contexts: int, vectors: int) -> Command:
    return [REJOINDER, "score", write_responses(folder, contexts), "--vectors", write_vectors(folder, vectors)]


def import_corpus(path: Path) -> Command:
    return [REJOINDER, "import_corpus", "generated", path]


CASES: dict[str, Callable[[Path], Command]] = {
    "ubuntu": lambda folder: import_corpus(write_ubuntu(folder)),
    "ubuntu-kaggle": lambda folder: import_corpus(write_kaggle(folder)),
    "responses-10k": lambda folder: ["-c", READ_RESPONSES, write_responses(folder, 2_500)],
    "responses-1m": lambda folder: ["-c", READ_RESPONSES, write_responses(folder, 250_000)],
    "score-small": lambda folder: score(folder, 100, len(WORDS)),
    "score-large": lambda folder: score(folder, 4_501, len(WORDS)),
    "score-3m-vectors": lambda folder: score(folder, 100, 3_000_000),
    "import-3m-vectors": lambda folder: [REJOINDER, "import_vectors", write_vectors(folder, 3_000_000)],
    "refuse-bomb": lambda folder: import_corpus(write_oversized(folder / "corpus.jsonl.gz", 50_000)),
    "refuse-rows": lambda folder: [REJOINDER, "score", write_responses(folder, 250_001)],
    "refuse-zip": lambda folder: import_corpus(write_oversized(folder / "corpus.zip", 6_001)),
    "refuse-gzip": lambda folder: import_corpus(write_oversized(folder / "corpus.jsonl.gz", 6_001, 9_999)),
}


def prepare(case: str, folder: str) -> Command:
    return [sys.executable, *CASES[case](Path(folder))]


def measure(case: str) -> None:
    with tempfile.TemporaryDirectory() as folder, Path(folder, "output").open("w+") as output:
        with ProcessPoolExecutor(1) as elsewhere:  # a child's peak memory starts at its parent's
            command = elsewhere.submit(prepare, case, folder).result()
        environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        environment["REJOINDER_HOME"] = str(Path(folder, "home"))
        subprocess.run([sys.executable, REJOINDER, "list", "corpora"], env=environment, check=True, capture_output=True)
        began = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        said = output.read()
    if bool(status) != case.startswith("refuse") or "Traceback" in said:
        sys.exit(f"{case} went wrong:\n{said}")
    cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    print(f"{case:18} {seconds:7.2f} s {cpu:7.2f} s CPU {peak:6.0f} MB  {said.splitlines()[0][:120]}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)")
    cases = parser.parse_args().cases or list(CASES)
    if unknown := set(cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    for name in cases:
        measure(name)
