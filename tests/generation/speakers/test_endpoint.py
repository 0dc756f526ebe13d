import json
import logging
import threading
import time

import pytest

from csrr_model.config import Decoding
from generation import jobs
from generation.speakers.endpoint import RETRIES
from tests.generation.builders import stored_corpus
from tests.generation.chat_server import HANG_UP, completion, usual
from tests.generation.running import errors, finished, texts, work

pytestmark = pytest.mark.django_db
KEY = "sk-test/0123456789abcdef"


@pytest.fixture
def keyed(chat_server, monkeypatch):
    monkeypatch.setenv("CHAT_KEY", KEY)
    return chat_server.system(key_variable="CHAT_KEY")


def test_a_request_holds_the_prompt_the_dialogue_and_every_parameter(chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    system, corpus = chat_server.system(prompt="Be brief."), stored_corpus(test=1)
    for seed in (0, 0, 1):
        job = finished(system, corpus=corpus, seed=seed, decoding=Decoding(temperature=0.7, top_p=0.9, max_tokens=20))
    call, seeds = chat_server.calls[0], [call.body.pop("seed") for call in chat_server.calls]
    assert texts(job) == {"test0": "Reply 0."} and seeds[0] == seeds[1] != seeds[2]
    assert call.path == "/v1/chat/completions" and KEY not in str(call.headers)
    assert call.body == {
        "model": "some-model",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "(You speak first.)"},
            {"role": "assistant", "content": "Hello, test 0 here."},
            {"role": "user", "content": "Have you seen my kettle?"},
        ],
        **{"temperature": 0.7, "top_p": 0.9, "max_tokens": 20, "frequency_penalty": 0, "presence_penalty": 0},
    }


@pytest.mark.parametrize("trouble", [(408, ""), (429, "{}"), (500, ""), (503, "<h1>Busy</h1>"), HANG_UP], ids=str)
def test_passing_trouble_is_asked_again(chat_server, trouble):
    chat_server.script = lambda call: trouble if (call.number, call.attempt) == (1, 1) else usual(call)
    job = finished(chat_server.system(), corpus=stored_corpus(test=3))
    assert len(texts(job)) == 3 and chat_server.asked == {0: 1, 1: 2, 2: 1}


def test_retry_after_is_honoured(chat_server):
    moments, chat_server.retry_after = [], "0.8"  # longer than the client's own first pause
    chat_server.script = lambda call: moments.append(time.monotonic()) or (usual(call) if moments[1:] else (429, ""))
    finished(chat_server.system(), contexts=1)
    assert moments[1] - moments[0] >= 0.8


def test_each_kind_of_bad_answer_fails_its_own_context_only(chat_server):
    answers = {
        0: ((400, '{"error": {"message": "Too long."}}'), 1, "answered 400"),
        1: (completion(None), 1, "holds no text"),
        2: (completion("  "), 1, "holds no text"),
        3: ((200, b"\xff\x00<html>"), 1, "no chat completion"),
        4: ((200, '{"choices": []}'), 1, "no chat completion"),
        5: ((200, "[" * 100_000), 1, "no chat completion"),
        6: (completion("<think>Let me see"), 1, "reasoned and gave no reply"),
        7: (completion("a\0b"), 1, "cannot be stored"),
        8: (completion("\ud83d"), 1, "cannot be stored"),
        9: ((503, "Overloaded"), 1 + RETRIES, "answered 503: Overloaded"),
        10: ((429, "Slow down"), 1 + RETRIES, "answered 429"),
    }
    good = completion("<think>They want a kettle.</think>\n\nIt is here.")
    chat_server.script = lambda call: answers[call.number][0] if call.number in answers else good
    job = finished(chat_server.system(), corpus=stored_corpus(test=12))
    assert job.state == "done" and texts(job) == {"test11": "It is here."}
    for number, (_, calls, reason) in answers.items():
        assert reason in errors(job)[f"test{number}"] and chat_server.asked[number] == calls


def test_a_context_that_always_gives_500_does_not_fail_the_job_on_a_retry(chat_server):
    chat_server.fail({4}, 500)
    jobs.retry(job := finished(chat_server.system()))
    work()
    job.refresh_from_db()
    assert job.state == "done" and list(errors(job)) == ["test4"]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_hopeless_status_fails_the_job_at_once(chat_server, status):
    chat_server.fail(range(40), status)
    job = finished(chat_server.system(concurrency=2), corpus=stored_corpus(test=40))
    assert job.state == "failed" and f"({status})" in job.error
    assert len(chat_server.calls) <= 2 and not job.responses.exists()


def test_a_server_that_stays_down_fails_the_job_and_a_retry_finishes_it(chat_server, no_pause):
    chat_server.fail(range(10), 503, "Loading")
    job = finished(chat_server.system(concurrency=1))
    assert (job.state, job.error) == ("failed", "chat: The endpoint answered 503: Loading (attempt 4 of 4)")
    assert len(chat_server.asked) == 3 and not job.responses.exists()
    chat_server.script = usual
    jobs.retry(job)
    work()
    assert len(texts(job)) == 10


def test_as_many_requests_are_under_way_as_allowed_and_no_more(chat_server):
    together, inside, crowds = threading.Barrier(3, timeout=30), set(), []

    def script(call):
        inside.add(call.number)
        together.wait()
        time.sleep(0.05)
        crowds.append(len(inside))
        inside.remove(call.number)
        return usual(call)

    chat_server.script = script
    assert len(texts(finished(chat_server.system(concurrency=3), contexts=9))) == 9
    assert max(crowds) == 3


def test_a_model_that_takes_only_max_completion_tokens_gets_that(chat_server):
    complaint = 400, "Use 'max_completion_tokens' instead."
    chat_server.script = lambda call: complaint if "max_tokens" in call.body else usual(call)
    assert len(texts(finished(chat_server.system(concurrency=1)))) == 10
    assert len(chat_server.calls) == 11 and chat_server.calls[-1].body["max_completion_tokens"] == 60


def test_a_missing_key_fails_the_job_before_any_request(chat_server):
    job = finished(chat_server.system(key_variable="ABSENT_KEY"))
    assert job.state == "failed" and "no key in ABSENT_KEY" in job.error and not chat_server.calls


def test_the_key_reaches_the_endpoint_and_no_page_log_or_export(chat_server, keyed, admin_client, caplog, no_pause):
    caplog.set_level(logging.INFO)
    quoted = json.dumps({"error": f"Bad key {KEY}"})
    echoes = [(400, quoted), (400, quoted.replace("/", "\\/")), (200, quoted), (500, quoted), completion(f"Is {KEY}.")]
    chat_server.script = lambda call: echoes[call.number % len(echoes)]
    made = [finished(keyed)]
    for status in (401, 503):
        chat_server.fail(range(10), status, quoted)
        made.append(finished(keyed, contexts=1))
    assert {call.headers["Authorization"] for call in chat_server.calls} == {f"Bearer {KEY}"}

    seen = [caplog.text]
    urls = [f"/systems/{keyed.pk}/", "/api/systems/", "/api/jobs/", "/log/"]
    for job in made:
        urls += [f"/jobs/{job.pk}/{end}" for end in ("", "export/responses/", "export/responses/?format=csv")]
        urls += [f"/api/jobs/{job.pk}/{end}/" for end in ("progress", "responses")]
    for url in urls:
        response = admin_client.get(url)
        assert response.status_code == 200
        seen.append(response.getvalue().decode())
    assert "Bad key [key]" in seen[0] and "Is [key]." in "".join(seen)
    assert "0123456789abcdef" not in "".join(seen)
