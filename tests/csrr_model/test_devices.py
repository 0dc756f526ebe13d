import pytest
import torch

from csrr_model import training
from csrr_model.config import MODELS, Decoding
from csrr_model.devices import choose_hardware
from csrr_model.errors import Refusal
from csrr_model.responder import Responder
from tests.csrr_model.tiny import QUICK, shop_corpus

HAS_GPU = torch.cuda.is_available() or torch.backends.mps.is_available()
GPU = pytest.param("auto", id="gpu", marks=pytest.mark.skipif(not HAS_GPU, reason="needs a GPU"))


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("model", MODELS)
def test_a_checkpoint_trained_on_a_device_scores_and_answers_there_as_on_a_cpu(model, device, tmp_path):
    corpus = shop_corpus()
    training.train(model, corpus, tmp_path, "small", 0, QUICK | {"steps": 3, "validation_dialogues": 4}, device=device)
    there, here = (Responder.load(tmp_path, place, "fp32") for place in (device, "cpu"))
    test = corpus.splits["test"][:20]
    assert there.perplexity(test, samples=2) == pytest.approx(here.perplexity(test, samples=2), rel=1e-3)
    for decoding in (Decoding(max_tokens=4), Decoding(beam=3, max_tokens=4), Decoding(temperature=1, max_tokens=4)):
        first, second = (side.respond([d.context for d in test], decoding, seed=0) for side in (there, here))
        assert sum(a == b for a, b in zip(first, second, strict=True)) >= 19


@pytest.mark.parametrize(
    ("capabilities", "bf16"), [({"avx2": True}, False), ({"avx512_bf16": True}, True), ({"amx_bf16": True}, True)]
)
def test_a_cpu_gets_bf16_only_where_it_is_native(capabilities, bf16, monkeypatch):
    assert "avx2" not in torch.cpu.get_capabilities() or set(capabilities) <= set(torch.cpu.get_capabilities())
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert choose_hardware("cpu").bf16 == bf16
    assert not choose_hardware("cpu", "fp32").bf16


def test_a_device_that_is_not_there_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(Refusal, match="'cuda' is not available"):
        choose_hardware("cuda")
