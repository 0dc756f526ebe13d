from itertools import pairwise

import pytest

from csrr_model.errors import Refusal
from evaluation.studies.checks import STOCK_PHRASES
from evaluation.studies.freezing import freeze
from tests.evaluation.builders import drafted_study
from tests.evaluation.studies.work import OVERALL
from tests.generation.builders import THINGS

pytestmark = pytest.mark.django_db


def sentence(key, system):
    return f"My {THINGS[int(key[1:])]} stands behind the old {system} shed, and it's red."


def planted(item):
    (reply,) = (reply for reply in item.replies if reply.expected)
    return reply


def test_a_check_is_a_spare_dialogue_with_as_many_replies_as_any_other():
    frozen = freeze(drafted_study(10, ("a", "b", "c"), sample_size=4, instructed_checks=2, degraded_controls=3))
    assert [item.kind for item in frozen.checks] == ["instructed"] * 2 + ["degraded"] * 3
    assert len({item.key for item in frozen.checks + frozen.rated}) == 9
    for item in frozen.checks:
        assert [reply.response_ids for reply in item.replies] == [[], [], []]
        assert sum(f"about box {item.key[1:]}." in reply.text for reply in item.replies if not reply.expected) == 2
    assert len({item.replies.index(planted(item)) for item in frozen.checks}) > 1


@pytest.mark.parametrize(("criteria", "asked"), [({}, [2, 4, 1, 5]), ({"criteria": [OVERALL]}, [2, 1, 2, 1])])
def test_an_instruction_names_a_score_on_the_scale_and_expects_it_everywhere(criteria, asked):
    study = drafted_study(instructed_checks=4, **criteria)
    for score, reply in zip(asked, map(planted, freeze(study).checks), strict=True):
        assert f"a {score} on every question" in reply.text
        assert reply.expected == {criterion.name: [score, score] for criterion in study.criteria.all()}


def test_each_criterion_gets_its_own_strong_degradation():
    checks = freeze(drafted_study(10, reply=sentence, degraded_controls=3)).checks
    shuffled, swapped, stock = replies = list(map(planted, checks))
    assert [r.expected for r in replies] == [{"Fluency": [1, 2]}, {"Coherence": [1, 2]}, {"Informativeness": [1, 2]}]

    words = shuffled.text.lower().removesuffix(".").split()
    originals = [sentence(checks[0].key, s).lower().replace(",", "")[:-1].split() for s in ("alpha", "beta")]
    (original,) = (each for each in originals if sorted(each) == sorted(words))
    assert not set(pairwise(words)) & set(pairwise(original))
    others = {f"c{number}" for number in range(10)} - {checks[1].key}
    assert swapped.text in {sentence(key, system) for key in others for system in ("alpha", "beta")}
    assert stock.text in STOCK_PHRASES


@pytest.mark.parametrize("surface", ["keep", "level"])
def test_a_planted_reply_is_written_like_the_real_ones(surface):
    def tokenised(key, system):
        return sentence(key, system).lower().replace(",", " ,").replace("'", " '").replace(".", " .")

    study = drafted_study(10, reply=tokenised, surface=surface, instructed_checks=1, degraded_controls=3)
    for reply in map(planted, freeze(study).checks):
        assert reply.text.islower() and reply.text.endswith(".")
        assert reply.text.endswith(" .") == (surface == "keep")


def test_a_control_that_the_data_cannot_give_is_refused():
    with pytest.raises(Refusal, match="No other dialogue has a reply to borrow"):
        freeze(drafted_study(1, degraded_controls=2))
    study = drafted_study(reply=lambda key, system: "好的", degraded_controls=1)
    study.job.corpus.contexts.update(turns=["你好"])
    with pytest.raises(Refusal, match="too few words to shuffle"):
        freeze(study)
