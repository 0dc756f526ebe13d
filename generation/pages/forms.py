"""Forms read what was typed. Whether it makes sense is for the functions that they feed to say."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, fields
from operator import attrgetter
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.html import format_html

from csrr_model.config import MAX_BEAM, MAX_REPLY_TOKENS, Decoding
from generation.jobs import DEFAULT_DECODING, MAX_SEED
from generation.models import Corpus, Job, System, Upload
from generation.names import MAX_NAME, Named
from generation.systems import DEFAULT_PROMPT, KEY_VARIABLE, MAX_CONCURRENCY, systems_for

USUAL_SAMPLE = 100
ENCODINGS = {
    "utf-8": "UTF-8",
    "cp1252": "Western Windows (cp1252), as Excel's plain CSV",
    "utf-16": "UTF-16, as Excel's Unicode Text",
    "cp1250": "Central European Windows (cp1250)",
    "cp1251": "Cyrillic Windows (cp1251)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "cp932": "Japanese (Shift JIS)",
    "utf-8-sig": "Cornell Movie-Dialogs, saved again as UTF-8",
}


def _name(help_text: str) -> forms.CharField:
    return forms.CharField(max_length=MAX_NAME, required=False, help_text=help_text)


class UploadForm(forms.Form):
    file = forms.FileField()
    name = _name("Optional: the file's name otherwise.")
    encoding = forms.ChoiceField(choices=ENCODINGS, required=False, label="Text encoding")

    def clean_encoding(self) -> str:
        return self.cleaned_data["encoding"] or "utf-8"


class OutputsForm(UploadForm):
    field_order = ["holds"]
    holds = forms.ChoiceField(
        label="The file holds",
        widget=forms.RadioSelect,
        initial=Upload.Holds.LINES,
        choices={
            Upload.Holds.LINES: "One response a line, in the order of the job's contexts",
            Upload.Holds.RESPONSES: "A table or JSON Lines with context_id, context, system and response",
        },
    )
    name = _name("What to call the system of a file with one response a line. Optional: the file's name otherwise.")


class SystemForm(forms.Form):
    field_order = ["path", "url", "model", "key_variable", "concurrency", "prompt"]
    name = _name("What tables call it. Optional: the model's own name otherwise.")
    shared = forms.BooleanField(required=False, initial=True, label="Every researcher on this site may use it")


class CheckpointForm(SystemForm):
    path = forms.CharField(
        label="Folder on the server",
        help_text="The folder that training wrote, with manifest.json in it: absolute, or relative to the data folder.",
    )


class PromptedForm(SystemForm):
    prompt = forms.CharField(
        initial=DEFAULT_PROMPT,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Goes before every dialogue, as the system message.",
    )


class HubForm(PromptedForm):
    model = forms.CharField(
        help_text="Its id, such as HuggingFaceTB/SmolLM2-135M-Instruct, or the absolute path of its folder."
    )


class VariableInput(forms.TextInput):
    def format_value(self, value: Any) -> str | None:
        """Anything else may be the key itself, pasted by mistake."""
        return value if KEY_VARIABLE.fullmatch(value or "") else None


class EndpointForm(PromptedForm):
    url = forms.CharField(label="Address", help_text="Such as https://api.openai.com/v1 or http://127.0.0.1:11434/v1.")
    model = forms.CharField(max_length=MAX_NAME, help_text="The name that the endpoint knows it by.")
    key_variable = forms.CharField(
        required=False,
        widget=VariableInput,
        label="Environment variable that holds the key",
        help_text="Its name, such as OPENAI_API_KEY, never the key. Leave it empty if the endpoint needs none.",
    )
    concurrency = forms.IntegerField(min_value=1, max_value=MAX_CONCURRENCY, initial=4, label="Requests at once")


class DecodingForm(forms.Form):
    beam = forms.IntegerField(min_value=1, max_value=MAX_BEAM, required=False, help_text="Not for endpoints.")
    temperature = forms.FloatField(min_value=0, required=False, help_text="Above 0 samples.")
    top_p = forms.FloatField(min_value=0, max_value=1, required=False, label="Top-p", help_text="For sampling.")
    max_tokens = forms.IntegerField(
        min_value=1, max_value=MAX_REPLY_TOKENS, required=False, label="Length limit", help_text="In tokens."
    )

    def __init__(self, data: Any = None, **initial: Any) -> None:
        super().__init__(data, initial=asdict(DEFAULT_DECODING) | initial)

    def decoding_fields(self) -> list[forms.BoundField]:
        return [self[field.name] for field in fields(Decoding)]

    def decoding(self) -> Decoding:
        given = {name: self.cleaned_data[name] for name in asdict(DEFAULT_DECODING)}
        return Decoding(**asdict(DEFAULT_DECODING) | {name: v for name, v in given.items() if v is not None})


class TrialForm(DecodingForm):
    dialogue = forms.CharField(widget=forms.Textarea({"rows": 3}), help_text="One turn a line. It answers the last.")


class SystemsField(forms.TypedMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def offer(self, systems: QuerySet[System]) -> None:
        offered = {str(each.pk): each for each in systems.exclude(kind=System.Kind.FILE).order_by("pk")}
        self.coerce = offered.__getitem__
        ordered = sorted(offered.values(), key=attrgetter("is_floor"))
        self.choices = [
            (each.pk, format_html('{} <span class="help">{}</span>', each.name, note))
            for each, note in _annotated(ordered, attrgetter("description"))
        ]


class CorpusField(forms.TypedChoiceField):
    def offer(self, corpora: list[Corpus]) -> None:
        self.coerce = {str(each.pk): each for each in corpora}.__getitem__
        sized = _annotated(corpora, lambda corpus: f"{corpus.dialogues.get('test', 0):,} test contexts")
        self.choices = [(each.pk, f"{each.name} ({note})") for each, note in sized]


def _annotated(things: list[Named], describe: Callable[[Named], str]) -> list[tuple[Named, str]]:
    """Those that share a name show their ids too."""
    names = Counter(each.name for each in things)
    return [(each, describe(each) + (f", id {each.pk}" if names[each.name] > 1 else "")) for each in things]


class JobForm(DecodingForm):
    corpus = CorpusField()
    systems = SystemsField(error_messages={"required": "Choose at least one system."})
    contexts = forms.IntegerField(
        min_value=1, required=False, help_text="How many to sample. Empty takes them all. You can add more later."
    )
    name = _name("Optional: the corpus's name otherwise.")
    split = forms.ChoiceField(
        choices={"test": "Test", "valid": "Validation"}, required=False, help_text="Tune on validation."
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, required=False, help_text="For every draw.")

    def __init__(self, data: Any, user: User, wanted: Any) -> None:
        """`wanted` may name the corpus and systems to start with."""
        corpora = list(Corpus.visible_to(user).order_by("-pk"))
        first = min(corpora, key=lambda corpus: str(corpus.pk) != wanted.get("corpus"), default=None)
        size = min(USUAL_SAMPLE, first.dialogues.get("test", 0)) if first else None
        systems = wanted.getlist("system")
        super().__init__(data, corpus=first and first.pk, contexts=size or None, systems=systems, seed=0)
        self["corpus"].field.offer(corpora)  # type: ignore[attr-defined]
        self["systems"].field.offer(systems_for(user))  # type: ignore[attr-defined]


class ExtendForm(forms.Form):
    systems = SystemsField(required=False, label="More systems")
    contexts = forms.IntegerField(min_value=1, required=False, label="Contexts in all")

    def __init__(self, data: Any, user: User, job: Job) -> None:
        super().__init__(data, initial={"contexts": job.contexts.count()})
        self["systems"].field.offer(systems_for(user).exclude(jobs=job))  # type: ignore[attr-defined]
