"""Corpus readers. They import no torch, so training and the site read and split a corpus the same way."""

from csrr_model.corpora.dialogues import SPLITS, Corpus, Dialogue, fingerprint, for_training
from csrr_model.corpora.reading import read_corpus
from csrr_model.corpora.stored import write_corpus

__all__ = ["SPLITS", "Corpus", "Dialogue", "fingerprint", "for_training", "read_corpus", "write_corpus"]
