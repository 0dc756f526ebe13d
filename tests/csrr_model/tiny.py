"""Tiny networks and made-up conversations."""

import random
from dataclasses import replace

import numpy as np
import torch

from csrr_model.config import PRESETS
from csrr_model.conversations import Conversations
from csrr_model.corpora import Corpus, Dialogue
from csrr_model.networks import NETWORKS
from csrr_model.vocabulary import END

WORDS = 30
SIZES = {"embedding": 6, "encoder_hidden": 5, "hidden": 8, "latent": 3}
PLAIN = replace(PRESETS["paper"], **SIZES)
AIDED = replace(PRESETS["small"], **SIZES, common_words=4)
QUICK = {"embedding": 16, "encoder_hidden": 12, "hidden": 24, "latent": 4, "batch_size": 16, "steps": 8}
THINGS = ("tea", "milk", "bread", "rice", "soup", "fish")


def tiny_network(model, settings=PLAIN, words=WORDS, gain=1.0):
    """In evaluation mode. Every weight is random, so none hides behind a zero; a gain makes replies differ."""
    torch.manual_seed(0)
    network = NETWORKS[model](settings, words)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter)).mul_(gain)
    return network.eval()


def random_conversations(count, seed=0, words=WORDS):
    """Lists of turns of word numbers: two to six turns, some empty, some cut short of their end mark."""
    rng = random.Random(seed)

    def turn():
        spoken = [rng.choice([0, *range(2, words)]) for _ in range(rng.randrange(7))]
        return spoken if len(spoken) == 6 else [*spoken, END]

    return [[turn() for _ in range(rng.randint(2, 6))] for _ in range(count)]


def as_batch(conversations):
    turns = [turn for conversation in conversations for turn in conversation]
    tokens = np.array([word for turn in turns for word in turn])
    return Conversations(tokens, np.array([len(turn) for turn in turns]), np.array([len(c) for c in conversations]))


def shop_dialogue(rng, key):
    """The last turn names what the first asked for, and nothing between them does."""
    thing = rng.choice(THINGS)
    small_talk = [" ".join(rng.choices(["well", "yes", "now", "oh", "so"], k=3)) for _ in range(2)]
    return Dialogue(key, (f"I want {thing}.", *small_talk, f"Here is {thing}."))


def shop_corpus(train=160, seed=0):
    rng = random.Random(seed)
    distinct = {d.turns: d for d in (shop_dialogue(rng, str(number)) for number in range(2 * train + 160))}
    dialogues = list(distinct.values())
    return Corpus("made-up", {"valid": dialogues[:40], "test": dialogues[40:80], "train": dialogues[80 : 80 + train]})
