"""Ratings for tests, as rows of context, system, annotator, criterion and score."""

import random
from itertools import product

import numpy as np

from evaluation.stats.analysis import analyse
from evaluation.stats.ratings import UNKNOWN, Names, collect
from evaluation.stats.ratings_file import RatingsFile
from evaluation.stats.report import report_on_file


def ratings_of(rows, **columns):
    """`columns` are functions of a row, for `excluded`, `shared` or `position`."""
    columns = {"excluded": lambda row: False, "shared": lambda row: 0, "position": lambda row: UNKNOWN} | columns
    rest = {name: np.array([*map(value, rows)], bool if name == "excluded" else int) for name, value in columns.items()}
    names = (Names([row[column] for row in rows], np.arange(len(rows))) for column in range(4))
    return collect(*names, score=np.array([row[4] for row in rows], float), **rest)


def analysis_of(rows, **columns):
    return analyse(ratings_of(rows, **columns))


def report_of(rows, references=(), simulated=False, title="ratings.csv"):
    return report_on_file(title, RatingsFile(ratings_of(rows), frozenset(references), simulated))


def drawn(quality, contexts=30, annotators=7, criteria=("Fluency",), share=1.0, seed=0):
    """Scores from 1 to 5 round each system's `quality`. Each is there with probability `share`."""
    draw = random.Random(seed)
    harshness = [draw.gauss(0, 0.3) for _ in range(annotators)]
    rows = []
    for context, (system, centre), criterion in product(range(contexts), quality.items(), criteria):
        response = draw.gauss(centre, 0.5)
        for annotator in range(annotators):
            score = min(max(round(draw.gauss(response + harshness[annotator], 0.6)), 1), 5)
            if draw.random() < share:
                rows.append((f"c{context}", system, f"a{annotator}", criterion, score))
    return rows


def crossed(score, systems="AB", contexts=10, annotators=7):
    """Everyone rates everything, and gives `score(context, system, annotator)`."""
    return [
        (f"c{context}", system, f"a{annotator}", "Fluency", score(context, system, annotator))
        for context, system, annotator in product(range(contexts), systems, range(annotators))
    ]
