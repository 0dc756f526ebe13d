"""A model behind an OpenAI-compatible chat completions API."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import openai

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from generation.models import Context
from generation.sampling import draw
from generation.speakers.answers import Answer, Unavailable, chat_messages, without_reasoning

RETRIES = 4  # by the client, with pauses that grow or follow Retry-After: lost connections, 408, 409, 429 and 5xx
TIMEOUT_SECONDS = 120
HOPELESS = {
    401: "The endpoint does not accept the key (401).",
    403: "The endpoint forbids this request (403).",
    404: "The endpoint knows no such address or model (404).",
}


class Endpoint:
    def __init__(self, url: str, model: str, prompt: str, key_variable: str, concurrency: int) -> None:
        self.model, self.prompt, self.concurrency = model, prompt, concurrency
        self.key = os.environ.get(key_variable, "").strip()
        if key_variable and not (self.key and self.key.isascii() and self.key.isprintable()):
            raise Refusal(f"The worker's environment has no key in {key_variable}. Restart it with one, then retry.")
        # Given no key, the client would send OPENAI_API_KEY to whatever server this is.
        self.client = openai.OpenAI(
            base_url=url, api_key=self.key or "none", max_retries=RETRIES, timeout=TIMEOUT_SECONDS
        )
        self.length_parameter = "max_tokens"

    def __call__(self, contexts: Sequence[Context], decoding: Decoding, seed: int) -> list[Answer]:
        """A failure that may pass is one context's, unless no context got through."""
        failures: list[Unavailable] = []
        refusals: list[Refusal] = []

        def ask(context: Context) -> Answer:
            try:
                if refusals:
                    return Answer(error=str(refusals[0]))
                if len(failures) >= max(self.concurrency, 3):
                    raise failures[0]  # leave a struggling server alone
                return self._ask(context, decoding, seed)
            except Unavailable as failure:
                failures.append(failure)
                return Answer(error=str(failure))
            except Refusal as refusal:
                refusals.append(refusal)
                return Answer(error=str(refusal))

        with ThreadPoolExecutor(self.concurrency) as threads:
            answers = list(threads.map(ask, contexts))
        if all(answer.error for answer in answers):
            if refusals:
                raise refusals[0]
            if len(failures) == len(contexts):
                raise failures[0]
        return answers

    def _ask(self, context: Context, decoding: Decoding, seed: int) -> Answer:
        length_parameter = self.length_parameter
        try:
            reply = self.client.chat.completions.with_raw_response.create(
                model=self.model,
                messages=chat_messages(self.prompt, context.turns),
                # Every parameter is sent, since each server fills gaps with defaults of its own.
                temperature=decoding.temperature,
                top_p=decoding.top_p,
                frequency_penalty=0,
                presence_penalty=0,
                seed=draw(seed, context.key) % 2**31,
                extra_body={length_parameter: decoding.max_tokens},
            )
        except openai.APIConnectionError as error:
            raise Unavailable(f"The endpoint cannot be reached: {error.message}") from None
        except openai.APIStatusError as error:
            status, body = error.status_code, error.response.text
            if status in HOPELESS:
                raise Refusal(HOPELESS[status]) from None  # without the body, which may quote part of the key
            if status == 400 and length_parameter == "max_tokens" and "max_completion_tokens" in body:
                self.length_parameter = "max_completion_tokens"  # OpenAI's newer models take only this
                return self._ask(context, decoding, seed)
            message = f"The endpoint answered {status}: {self._quote(body)}"
            # A 500 that outlasts the retries tends to be about this context, and must not fail its job for ever.
            if status in (408, 409, 429) or status > 500:
                raise Unavailable(message) from None
            return Answer(error=message)
        return self._read(reply.http_response.text)

    def _read(self, body: str) -> Answer:
        try:
            content = json.loads(body)["choices"][0]["message"]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            return Answer(error=f"The endpoint's answer is no chat completion: {self._quote(body)}")
        if not isinstance(content, str) or not content.strip():
            return Answer(error="The endpoint's answer holds no text. A reasoning model needs a higher length limit.")
        # Local servers are often given a short word as their key, and that word may stand in a reply.
        return without_reasoning(self._without_key(content) if len(self.key) >= 8 else content)

    def _quote(self, body: str) -> str:
        return "".join(filter(str.isprintable, " ".join(self._without_key(body).split())[:300]))

    def _without_key(self, text: str) -> str:
        escaped = self.key.replace("/", "\\/")  # as some servers write JSON
        return text.replace(self.key, "[key]").replace(escaped, "[key]") if self.key else text
