"""Which corpus a file, folder or archive holds, and which of its files belong to it."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from csrr_model.activity import showing
from csrr_model.corpora import cornell, own, ubuntu
from csrr_model.corpora.dialogues import MIN_TURNS, SPLIT_NAMES, Corpus, CorpusBuilder, Found
from csrr_model.corpora.marked_lines import read_marked_lines
from csrr_model.corpora.members import Member, Members
from csrr_model.corpora.stored import is_stored, read_stored
from csrr_model.errors import BadFile
from csrr_model.json_records import is_json
from csrr_model.sources import refusing
from csrr_model.tables import Grid, is_binary

OWN = "dialogues"
# Serban's archive repeats its dialogues as contexts and responses; DailyDialog and Cornell have labels beside them.
BESIDE_THE_DIALOGUES = re.compile(
    r"(raw_\w+_(contexts|responses)|dialogues_(act|emotion|topic)\w*|movie_\w+|raw_script_urls)\.txt"
)


def read_corpus(path: Path | str, *, name: str | None = None, encoding: str = "utf-8") -> Corpus:
    """Filtered, cut to ten turns and split. `name` is what messages call the file."""
    path = Path(path)
    reading = _Reading(name or path.resolve().name)
    with showing(reading.progress):
        for member in Members(path, reading.name, encoding):
            source = member.source
            if member.path.name.lower() == cornell.LINES and encoding == "utf-8":
                source.encoding = cornell.ENCODING
            with refusing(source.name, source.encoding):
                if member.alone and is_stored(source):
                    return read_stored(source)
                reading.read(member)
        corpus = reading.finish()
    if not any(corpus.splits.values()):
        reasons = "".join(f" Dropped {number:,}: {reason}." for reason, number in corpus.dropped.items())
        raise BadFile(f"{reading.name} holds no dialogue that can be used.{reasons}")
    return corpus


class _Reading:
    def __init__(self, name: str) -> None:
        self.name = name
        # By format, and by whether the files are named after splits; with the first file of each.
        self.builders: dict[tuple[str, bool], tuple[CorpusBuilder, str]] = {}
        self.seen: set[int] = set()
        self.movie_lines: dict[str, str] = {}
        self.movie_conversations: list[list[str]] = []
        self.listed: dict[str, str] = {}  # raw Ubuntu: key -> official split
        self.unknown: BadFile | None = None

    def progress(self) -> str:
        met = sum(builder.met for builder, _ in list(self.builders.values()))
        return f"Reading {self.name}: {met:,} dialogues" if met else f"Reading {self.name}"

    def read(self, member: Member) -> None:
        path, source = member.path, member.source
        file, split = path.name.lower(), _named_split(path)
        if self._is_repeat(member, split):
            return
        if ubuntu.RAW_START.match(source.head_bytes):
            key = "/".join([*path.parts[-2:-1], path.stem])
            self._builder("ubuntu-raw", False, path).add(ubuntu.read_raw(source, key))
        elif file == cornell.LINES:
            self.movie_lines = cornell.read_lines(source)
        elif file == cornell.CONVERSATIONS:
            self.movie_conversations = cornell.read_conversations(source)
        elif file in ubuntu.SPLIT_LISTS:
            self.listed |= dict.fromkeys(ubuntu.read_split_list(source), ubuntu.SPLIT_LISTS[file])
        elif member.alone or not BESIDE_THE_DIALOGUES.fullmatch(file):
            self._read_dialogues(member, split)

    def _is_repeat(self, member: Member, split: str | None) -> bool:
        """A folder often holds an archive beside what was unpacked from it."""
        mark = hash((member.path.name, split, member.size, member.source.head_bytes))
        repeat = mark in self.seen
        self.seen.add(mark)
        return repeat

    def _read_dialogues(self, member: Member, split: str | None) -> None:
        try:
            format, found = _recognise(member)
        except own.NoDialogues as unknown:
            if member.alone or split:
                raise
            self.unknown = self.unknown or unknown
            return
        if member.alone and format == OWN and _stem(member.path).lower() != "test":
            split = None  # "my_test_run.jsonl" is no test split
        self._builder(format, split is not None, member.path).add(found, split)

    def _builder(self, format: str, split: bool, path: PurePosixPath) -> CorpusBuilder:
        if (format, split) not in self.builders:
            builder = CorpusBuilder(format, own.MIN_TURNS if format == OWN else MIN_TURNS)
            self.builders[format, split] = builder, str(path)
        return self.builders[format, split][0]

    def finish(self) -> Corpus:
        if self.movie_lines or self.movie_conversations:
            found = cornell.join_conversations(self.movie_lines, self.movie_conversations, self.name)
            self._builder("cornell", False, PurePosixPath(cornell.LINES)).add(found)
        formats = {format: file for (format, _), (_, file) in self.builders.items()}
        if not formats:
            raise self.unknown or BadFile(f"{self.name} holds no corpus. {own.SHAPES}")
        if len(formats) > 1:
            kinds = ", ".join(f"{format} in {file}" for format, file in formats.items())
            raise BadFile(f"{self.name} holds more than one corpus ({kinds}). Give one of them.")
        if self.unknown and list(self.builders) == [(OWN, False)]:
            raise self.unknown  # among a user's own files, it may hold dialogues under other column names
        builder, _ = self.builders[max(self.builders)]
        for other, file in self.builders.values():
            if other is not builder:
                builder.dropped[f"in a file beside the splits, such as {file}"] = other.met
        if self.listed and builder.format == "ubuntu-raw":
            for dialogue in builder.kept.pop(None, []):
                if dialogue.key in self.listed:
                    builder.kept[self.listed[dialogue.key]].append(dialogue)
                else:
                    builder.dropped["in no official list"] += 1
        return builder.finish()


def _recognise(member: Member) -> tuple[str, Iterator[Found]]:
    source, stem = member.source, _stem(member.path)
    if not is_binary(source) and is_json(source):
        return OWN, own.read_json(source, stem)
    grid = Grid(source)
    if any(map(grid.has, ubuntu.V2)) and "__eo" in grid.start:
        return "ubuntu-v2", ubuntu.read_v2(grid, stem)
    if grid.has((*ubuntu.KAGGLE, "to")):
        return "ubuntu-kaggle", ubuntu.read_kaggle(grid)
    if not grid.sheets and "__eou__" in source.head.lstrip().partition("\n")[0]:
        if "__eot__" in source.head:
            return "ubuntu-serban", read_marked_lines(source, stem, "__eot__")
        return "dailydialog", read_marked_lines(source, stem, "__eou__")
    return OWN, own.read_table(grid, stem)


def _stem(path: PurePosixPath) -> str:
    return path.name.partition(".")[0][:100].encode(errors="replace").decode()


def _named_split(path: PurePosixPath) -> str | None:
    """From the file's name, such as dialogues_test.txt; else from a folder that is named after a split."""
    named = {SPLIT_NAMES[word] for word in re.findall("[a-z]+", path.name.lower()) if word in SPLIT_NAMES}
    return named.pop() if len(named) == 1 else SPLIT_NAMES.get(path.parent.name.lower())
