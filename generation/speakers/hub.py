"""A causal or sequence-to-sequence model from the Hugging Face hub."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from csrr_model.config import Decoding
from csrr_model.errors import Refusal
from generation.models import Context
from generation.sampling import draw
from generation.speakers.answers import Answer, chat_messages, without_reasoning

MAX_WINDOW = 4096


class HubModel:
    def __init__(self, model: str, prompt: str) -> None:
        self.prompt = prompt
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(model, trust_remote_code=False)
            self.causal = not config.is_encoder_decoder
            family = transformers.AutoModelForCausalLM if self.causal else transformers.AutoModelForSeq2SeqLM
            dtype = "auto" if self.device == "cuda" else torch.float32
            self.network = family.from_pretrained(model, dtype=dtype, trust_remote_code=False).to(self.device).eval()
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise Refusal(f"The model cannot be loaded: {str(error).strip().partition(chr(10))[0]}") from None
        self.tokenizer.padding_side = "left" if self.causal else "right"
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.chats = bool(self.tokenizer.chat_template)
        self.continues_transcript = self.causal and not self.chats
        positions = getattr(config.get_text_config(), "max_position_embeddings", None) or MAX_WINDOW
        self.window = min(self.tokenizer.model_max_length, positions, MAX_WINDOW)
        self._forget_own_decoding()
        self.opens_reasoning = self._prompt_text(["Hello."]).rstrip().endswith("<think>")

    def _forget_own_decoding(self) -> None:
        """A model's published penalties and sampling would otherwise apply on top of the job's."""
        own = self.network.generation_config
        kept = {name: getattr(own, name) for name in ("bos_token_id", "decoder_start_token_id", "forced_bos_token_id")}
        self.network.generation_config = transformers.GenerationConfig(
            **kept, eos_token_id=self._endings(own.eos_token_id) or None, pad_token_id=self.tokenizer.pad_token_id
        )

    def _endings(self, own: int | list[int] | None) -> list[int]:
        """The tokens that end a reply. In a transcript, so does every token with a line break."""
        endings = [own] if isinstance(own, int) else own or []
        if not self.continues_transcript:
            return endings
        texts = self.tokenizer.batch_decode([[token] for token in range(len(self.tokenizer))])
        return [*endings, *(token for token, text in enumerate(texts) if "\n" in text)]

    def __call__(self, contexts: Sequence[Context], decoding: Decoding, seed: int) -> list[Answer]:
        room = self.window - decoding.max_tokens if self.causal else self.window
        prompts = {context.key: self._fitting_prompt(context.turns, room) for context in contexts}
        fitting = {key: tokens for key, tokens in prompts.items() if tokens}
        texts = (
            self._generate(list(fitting.values()), decoding, [draw(seed, key) for key in fitting]) if fitting else []
        )
        opening = "<think>" if self.opens_reasoning else ""
        answers = {key: without_reasoning(opening + text) for key, text in zip(fitting, texts, strict=True)}
        too_long = Answer(error=f"The last turn and the reply do not fit in the model's {self.window} tokens.")
        return [answers.get(context.key, too_long) for context in contexts]

    def _fitting_prompt(self, turns: Sequence[str], room: int) -> list[int] | None:
        """The oldest turns go first, so that the instruction and the latest turn always stay."""
        for start in range(len(turns)):
            text = self._prompt_text(turns[start:])
            if len(tokens := self.tokenizer(text, add_special_tokens=not self.chats, verbose=False).input_ids) <= room:
                return tokens
        return None

    def _prompt_text(self, turns: Sequence[str]) -> str:
        if self.chats:
            try:
                return self._chat_text(chat_messages(self.prompt, turns))
            except TemplateError:  # some templates, such as Gemma 2's, take no system message
                first, *rest = chat_messages("", turns)
                return self._chat_text([first | {"content": f"{self.prompt}\n\n{first['content']}"}, *rest])
        lines = [f"{'BA'[(len(turns) - number) % 2]}: {turn}" for number, turn in enumerate(turns)]
        return "\n".join([self.prompt, "", *lines, "B:"]).lstrip()

    def _chat_text(self, messages: list[dict[str, str]]) -> str:
        return self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )

    @torch.inference_mode()
    def _generate(self, prompts: list[list[int]], decoding: Decoding, seeds: list[int]) -> list[str]:
        batch = self.tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(self.device)
        options: dict[str, Any] = {
            "do_sample": False,
            "num_beams": decoding.beam,
            "max_new_tokens": decoding.max_tokens,
        }
        if decoding.temperature > 0:
            options["logits_processor"] = [SeededSampling(decoding, seeds, self.device)]
        tokens = self.network.generate(**batch, **options)
        new = tokens[:, batch.input_ids.shape[1] :] if self.causal else tokens
        texts = self.tokenizer.batch_decode(new, skip_special_tokens=True)
        return [text.partition("\n")[0] for text in texts] if self.continues_transcript else texts


class SeededSampling:
    """Adds Gumbel noise, so that the greedy choice is a sample. Each row has a generator, whatever its batch."""

    def __init__(self, decoding: Decoding, seeds: list[int], device: str) -> None:
        self.temperature = decoding.temperature
        self.nucleus = transformers.TopPLogitsWarper(decoding.top_p) if decoding.top_p < 1 else None
        self.generators = [torch.Generator(device).manual_seed(seed) for seed in seeds]

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        scores = scores / self.temperature  # (batch, vocabulary)
        if self.nucleus:
            scores = self.nucleus(tokens, scores)
        noise = torch.stack([torch.empty_like(scores[0]).exponential_(generator=each) for each in self.generators])
        return scores - noise.clamp(min=1e-30).log()
