"""Tiny models with random weights, built here; and a real one where it has been downloaded."""

import huggingface_hub
import pytest
import tokenizers
import torch
import transformers

from csrr_model.config import Decoding
from generation.models import Context
from generation.speakers.hub import HubModel, SeededSampling
from generation.systems import register_hub_model
from tests.generation.builders import THINGS
from tests.generation.running import finished, texts

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORDS = ["<pad>", "<end>", "<unk>", "system", "user", "assistant", "A", "B", ":", "brief", *THINGS]
CHAT = "{% for m in messages %}{{ m.role }} {{ m.content }} <end> {% endfor %}assistant"
GREEDY, SAMPLING = Decoding(max_tokens=6), Decoding(temperature=1.5, top_p=0.95, max_tokens=6)
CONTEXTS = [Context(key=f"c{n}", turns=[" ".join(THINGS[n : 2 * n + 1])] * (1 + n % 3)) for n in range(5)]


def save_model(folder, family="causal", template=None, vocabulary=WORDS, **own_decoding):
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: n for n, word in enumerate(vocabulary)}, "<unk>"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    marks = {"eos_token": "<end>", "unk_token": "<unk>"} | ({} if family == "causal" else {"pad_token": "<pad>"})
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=template, **marks)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(3)
    common = {"vocab_size": len(WORDS), "eos_token_id": 1, "bos_token_id": None}
    if family == "causal":
        sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 64, "initializer_range": 1.0}
        network = transformers.GPT2LMHeadModel(transformers.GPT2Config(**common, **sizes))
    else:
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "initializer_factor": 3.0}
        network = transformers.T5ForConditionalGeneration(
            transformers.T5Config(**common, **sizes, decoder_start_token_id=0)
        )
    network.generation_config.update(**own_decoding)
    network.save_pretrained(folder)
    return str(folder)


@pytest.fixture(
    scope="module", params=[("causal", CHAT), ("causal", None), ("seq2seq", None)], ids=["chat", "plain", "t5"]
)
def model(request, tmp_path_factory):
    return HubModel(save_model(tmp_path_factory.mktemp("hub"), *request.param), "brief")


@pytest.mark.parametrize("decoding", [GREEDY, Decoding(beam=3, max_tokens=6), SAMPLING], ids=str)
def test_a_reply_does_not_depend_on_its_batch(model, decoding):
    together = model(CONTEXTS, decoding, 7)
    assert together == [model([context], decoding, 7)[0] for context in CONTEXTS]
    assert len(set(together)) > 1 and not any(answer.error for answer in together)


def test_a_greedy_reply_is_what_transformers_gives_for_the_prompt(model):
    prompts = {
        True: "system brief <end> user lamp <end> assistant tent <end> user clock <end> assistant",
        False: "brief\n\nA: lamp\nB: tent\nA: clock\nB:",
    }
    prompt = model.tokenizer(prompts[model.chats], return_tensors="pt")
    tokens = model.network.generate(**prompt, do_sample=False, max_new_tokens=6)[0]
    expected = model.tokenizer.decode(tokens[prompt.input_ids.shape[1] * model.causal :], skip_special_tokens=True)
    assert model._prompt_text(["lamp", "tent", "clock"]) == prompts[model.chats]
    assert expected and model([Context(key="c", turns=["lamp", "tent", "clock"])], GREEDY, 0)[0].text == expected


def test_sampling_follows_the_tempered_nucleus():
    scores = torch.tensor([0.5, 0.3, 0.15, 0.05]).log().repeat(4000, 1) * 2
    sampling = SeededSampling(Decoding(temperature=2, top_p=0.9), list(range(4000)), "cpu")
    shares = sampling(None, scores).argmax(dim=1).bincount(minlength=4) / 4000
    assert shares.tolist() == pytest.approx([0.5 / 0.95, 0.3 / 0.95, 0.15 / 0.95, 0], abs=0.025) and shares[3] == 0


def test_a_models_published_decoding_is_not_applied(tmp_path):
    plain = HubModel(save_model(tmp_path / "plain"), "")
    penalised = HubModel(save_model(tmp_path / "own", repetition_penalty=50.0, no_repeat_ngram_size=1), "")
    assert plain(CONTEXTS, GREEDY, 0) == penalised(CONTEXTS, GREEDY, 0)


def test_a_model_that_continues_a_transcript_stops_at_the_end_of_its_line(tmp_path):
    (whole,) = HubModel(save_model(tmp_path / "plain"), "")(CONTEXTS[:1], GREEDY, 0)
    said = whole.text.split()
    breaking = next(word for word in said if word != said[0])
    vocabulary = [".\nA" if word == breaking else word for word in WORDS]
    (cut,) = HubModel(save_model(tmp_path / "lines", vocabulary=vocabulary), "")(CONTEXTS[:1], GREEDY, 0)
    assert cut.text.split() == [*said[: said.index(breaking)], "."]


def test_old_turns_give_way_and_a_last_turn_that_cannot_fit_fails_alone(tmp_path):
    model, long = HubModel(save_model(tmp_path, template=CHAT), ""), "lamp " * 70
    contexts = [Context(key=str(n), turns=turns) for n, turns in enumerate([[long, long, "tent"], ["tent"], [long]])]
    shortened, short, failed = model(contexts, GREEDY, 0)
    assert shortened == short and not short.error
    assert "do not fit in the model's 64 tokens" in failed.error


def test_a_template_without_a_system_role_gets_the_prompt_in_the_first_turn(tmp_path):
    template = "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}" + CHAT
    model = HubModel(save_model(tmp_path, template=template), "brief")
    assert model._prompt_text(["lamp"]) == "user brief\n\nlamp <end> assistant"


def test_reasoning_that_the_template_opened_is_not_taken_for_a_reply(tmp_path):
    answers = HubModel(save_model(tmp_path, template=CHAT + " <think>\n"), "")(CONTEXTS, GREEDY, 0)
    assert all("reasoned and gave no reply" in answer.error for answer in answers)


def test_a_folder_without_a_model_fails_the_job_and_keeps_its_path_to_itself(db, tmp_path):
    job = finished(register_hub_model("", str(tmp_path), None))
    assert job.state == "failed" and "The model cannot be loaded" in job.error and str(tmp_path) not in job.error


def test_a_job_runs_a_model_in_batches(db, tmp_path):
    job = finished(register_hub_model("", save_model(tmp_path, "seq2seq"), None), decoding=GREEDY)
    assert job.state == "done" and len(texts(job)) == 10 and job.chunks.count() == 1


@pytest.mark.slow
def test_smollm2_gives_the_reply_of_the_transformers_pipeline():
    if not isinstance(weights := huggingface_hub.try_to_load_from_cache(SMOL, "model.safetensors"), str):
        pytest.skip(f"needs real data: `hf download {SMOL} --include '*.json' --include '*.safetensors'`")
    model = HubModel(weights.removesuffix("/model.safetensors"), "Answer in one sentence.")
    questions = ["What is the capital of France?", "I have lost my keys again, and I am late. Where should I look?"]
    answers = model([Context(key=each, turns=[each]) for each in questions], Decoding(max_tokens=12), 0)
    pipeline = transformers.pipeline("text-generation", model.network, tokenizer=model.tokenizer)
    for question, answer in zip(questions, answers, strict=True):
        chat = [{"role": "system", "content": model.prompt}, {"role": "user", "content": question}]
        (result,) = pipeline(chat, do_sample=False, max_new_tokens=12)
        assert answer.text == result["generated_text"][-1]["content"].strip()
    assert "Paris" in answers[0].text
