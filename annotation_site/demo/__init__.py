"""A first experiment that needs no network. Its 300 dialogues were written by a language model."""
