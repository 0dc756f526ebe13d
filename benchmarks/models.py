"""Training and decoding speed, against plain padded fp32 code and against the device's peak matrix rate.

python -m benchmarks.models CORPUS [--preset paper] [--models hred csrr] [--device cuda] [--profile]
"""

import argparse
import copy
import math
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import models_plain
from csrr_model import search
from csrr_model.config import MODELS, PRESETS, Decoding
from csrr_model.conversations import Conversations, encode_training
from csrr_model.corpora import read_corpus
from csrr_model.devices import Hardware, Peers, choose_hardware
from csrr_model.networks import NETWORKS, Network
from csrr_model.parts import Decoder
from csrr_model.schedule import Schedule
from csrr_model.trainer import Trainer
from csrr_model.vocabulary import END

Work = Callable[[Conversations], object]
Search = Callable[[Network, Conversations, Decoding, int], list[list[int]]]
DECODINGS = (Decoding(), Decoding(beam=5))


def seconds(work: Callable[[], object], hardware: Hardware) -> float:
    device = torch.get_device_module(hardware.device)
    device.synchronize()
    start = time.perf_counter()
    work()
    device.synchronize()
    return time.perf_counter() - start


def peak_rate(hardware: Hardware) -> float:
    """Operations a second in the fastest of five large square products."""
    size = 2048 if hardware.device.type == "cpu" else 8192
    square = torch.randn(size, size, device=hardware.device, dtype=torch.bfloat16 if hardware.bf16 else torch.float32)
    return 2 * size**3 / min(seconds(lambda: square @ square, hardware) for _ in range(5))


def rate(work: Work, batches: list[Conversations], hardware: Hardware) -> float:
    """Dialogues a second. A few dialogues go first, untimed, to create the optimiser's state."""
    work(batches[0].select(np.arange(2)))
    return len(batches[0]) / statistics.mean(seconds(partial(work, batch), hardware) for batch in batches)


def matrix_operations(work: Work, batch: Conversations) -> int:
    with FlopCounterMode(display=False, custom_mapping={torch.ops.aten.addmm_: _in_place_addmm}) as counter:
        work(batch)
    return counter.get_total_flops()


def _in_place_addmm(total: torch.Size, left: torch.Size, right: torch.Size, **options: object) -> int:
    return 2 * left.numel() * right[1]


@contextmanager
def real_lengths(decoder: Decoder, batch: Conversations) -> Iterator[None]:
    """Untrained weights never end a reply, so this ends each at the length of the corpus's own response."""
    words = torch.from_numpy(batch.turn_lengths[batch.last_turns] - (batch.tokens[_last_tokens(batch)] == END))
    begin, step = decoder.begin, decoder.step

    def counted_step(previous: Tensor, carried: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        (log_p, state), left = step(previous, carried[:-1]), carried[-1]
        log_p[:, END] = torch.where(left > 0, -math.inf, 0.0)
        return log_p, [*state, left - 1]

    def counted_begin(condition: Tensor) -> list[Tensor]:
        return [*begin(condition), words.to(condition.device)]

    with patch.object(decoder, "begin", counted_begin), patch.object(decoder, "step", counted_step):
        yield


def _last_tokens(batch: Conversations) -> np.ndarray:
    return (batch.turn_starts + batch.turn_lengths - 1)[batch.last_turns]


def training(network: Network, schedule: Schedule, hardware: Hardware) -> Work:
    trainer = Trainer(copy.deepcopy(network).train(), schedule, hardware, Peers())
    return lambda batch: trainer.step(batch, schedule.kl_steps)


def decoding(network: Network, generate: Search, how: Decoding, hardware: Hardware) -> Work:
    network = copy.deepcopy(network).to(hardware.device)

    def work(batch: Conversations) -> list[list[int]]:
        with hardware.autocast(), real_lengths(network.decoder, batch):
            return generate(network, batch, how, 0)

    return work


def tasks(network: Network, generate: Search, schedule: Schedule, hardware: Hardware) -> Iterator[tuple[str, Work]]:
    yield "training", training(network, schedule, hardware)
    for how in DECODINGS:
        yield str(how), decoding(network, generate, how, hardware)


@torch.no_grad()
def require_same_loss(network: Network, plain: Network, batch: Conversations) -> None:
    noise = {level: torch.randn(len(batch.turn_lengths), network.settings.latent) for level in network.levels}
    torch.testing.assert_close(network(batch, noise), plain(batch, noise), rtol=1e-4, atol=1e-4)


def compare(network: Network, schedule: Schedule, batches: list[Conversations], hardware: Hardware) -> None:
    plain, fp32, peak = models_plain.padded_copy(network), replace(hardware, bf16=False), peak_rate(hardware)
    require_same_loss(network, plain, batches[0].select(np.arange(4)))
    # Products are counted on the CPU, where no fused kernel hides them.
    counted = tasks(network, search.generate, schedule, Hardware(torch.device("cpu"), bf16=False))
    ours, theirs = (
        tasks(network, search.generate, schedule, hardware),
        tasks(plain, models_plain.generate, schedule, fp32),
    )
    for (name, counting), (_, work), (_, plain_work) in zip(counted, ours, theirs, strict=True):
        operations = statistics.mean(matrix_operations(counting, batch) / len(batch) for batch in batches)
        fast, slow = rate(work, batches, hardware), rate(plain_work, batches, fp32)
        share = f"{operations * fast / peak:.0%} of {peak / 1e9:,.0f} GFLOP/s"
        print(f"| {type(network).__name__} | {name} | {fast:,.1f} | {slow:,.1f} | {fast / slow:.1f}x | {share} |")


def profile(network: Network, schedule: Schedule, batches: list[Conversations], hardware: Hardware) -> None:
    for name, work in tasks(network, search.generate, schedule, hardware):
        work(batches[0])
        with torch.profiler.profile() as profiler:
            work(batches[-1])
        key = "self_cpu_time_total" if hardware.device.type == "cpu" else "self_device_time_total"
        print(type(network).__name__, name, profiler.key_averages().table(key, row_limit=12), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--preset", choices=PRESETS, default="paper")
    parser.add_argument("--models", choices=MODELS, nargs="+", default=MODELS)
    parser.add_argument("--batches", type=int, default=3, help="how many to time")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--profile", action="store_true", help="list the costliest operators instead")
    options = parser.parse_args()
    settings = replace(PRESETS[options.preset], word_drop=0, utterance_drop=0)
    hardware = choose_hardware(options.device, options.precision)
    data, vocabulary = encode_training((d.turns for d in read_corpus(options.corpus).splits["train"]), settings)
    schedule = Schedule(settings, len(data), seed=0)
    batches = [schedule.batch(data, step, random_cuts=False) for step in range(options.batches)]
    print(f"{hardware}; {len(vocabulary):,} words; batches of {schedule.batch_size}")
    if not options.profile:
        print("| Model | Task | Dialogues/s | Padded fp32 | Ratio | Share of the peak |", "|---" * 6 + "|", sep="\n")
    for model in options.models:
        torch.manual_seed(0)
        network = NETWORKS[model](settings, len(vocabulary)).eval()
        (profile if options.profile else compare)(network, schedule, batches, hardware)


if __name__ == "__main__":
    main()
