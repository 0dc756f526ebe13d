"""Where a network runs, in what precision, and beside which other processes."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed

from csrr_model.errors import Refusal


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def __str__(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else self.device.type
        threads = f", {torch.get_num_threads()} thread(s)" if self.device.type == "cpu" else ""
        return f"{name}, {'bf16' if self.bf16 else 'fp32'}{threads}"


def choose_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    """By default a GPU if there is one, and bf16 only where it is native: emulated, it is many times slower."""
    usable = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [name for name, works in usable.items() if works]
    if device != "auto" and device not in available:
        raise Refusal(f"The device {device!r} is not available here. Choose from auto, {', '.join(available)}.")
    if precision not in ("auto", "fp32", "bf16"):
        raise Refusal(f"The precision must be auto, fp32 or bf16, not {precision!r}.")
    kind = available[0] if device == "auto" else device
    chosen = torch.device(kind, int(os.environ.get("LOCAL_RANK", 0))) if kind == "cuda" else torch.device(kind)
    if kind == "cpu":
        _reuse_freed_memory()
    return Hardware(chosen, _has_bf16(kind) if precision == "auto" else precision == "bf16")


def _reuse_freed_memory() -> None:
    """glibc hands each large block back to the kernel, and the next step then faults every page of it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)


def _has_bf16(kind: str) -> bool:
    if kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return kind == "cpu" and any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))


@contextmanager
def enough_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Only CUDA has an exception class of its own for this.
        words = ("out of memory", "can't allocate memory")
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or any(word in str(error) for word in words):
            raise Refusal(f"Out of memory. {advice}") from None
        raise


@dataclass(frozen=True)
class Peers:
    """The processes that train one model together. The first alone validates and writes."""

    rank: int = 0
    count: int = 1

    def summed(self, values: Tensor) -> Tensor:
        if self.count > 1:
            values = values.clone()
            distributed.all_reduce(values)
        return values


@contextmanager
def joined_peers(device: torch.device) -> Iterator[Peers]:
    """Joins the other processes that torchrun started, if any."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Peers()
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    # The others wait while the first validates and saves.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=2))
    try:
        yield Peers(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
