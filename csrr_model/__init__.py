"""CSRR and its baselines HRED, VHRED and VHCR: corpora, networks, training and decoding."""
