"""What the API's calls take. These check types: the functions that they feed decide what is allowed."""

from typing import Any

from rest_framework import serializers as s

from evaluation.studies.description import DesignSerializer, Strict


def read(shape: type[s.Serializer], data: Any) -> dict[str, Any]:
    given = shape(data=data)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


class NewStudy(DesignSerializer):
    job = s.IntegerField(help_text="The id of the job whose responses are rated.")


class StudyFile(s.Serializer):
    file = s.FileField(help_text="A study file (TOML).")
    job = s.IntegerField(required=False, help_text="The id of a job to use in place of the one that the file names.")


class StudyDeletion(s.Serializer):
    confirm = s.CharField(default="", allow_blank=True, help_text="The study's name; needed if it holds ratings.")


class PlanQuery(s.Serializer):
    annotators = s.IntegerField(required=False, help_text="By default the fewest who can finish it.")
    pilot = s.IntegerField(required=False, help_text="The id of a study to estimate noise and pace from.")


class Launch(Strict):
    annotators = s.IntegerField(required=False, help_text="Links to make; by default the fewest who can finish it.")


class MoreRatings(Strict):
    ratings_per_response = s.IntegerField()


class Clone(Strict):
    name = s.CharField(required=False)


class OpenLink(Strict):
    enabled = s.BooleanField()


class Sharing(Strict):
    usernames = s.ListField(child=s.CharField(), max_length=1000)


class Invitation(Strict):
    count = s.IntegerField(required=False, help_text="Links in all, named or not.")
    names = s.ListField(child=s.CharField(), required=False)


class AnnotatorAction(Strict):
    reason = s.CharField(required=False, help_text="For `exclude`, which needs one.")
