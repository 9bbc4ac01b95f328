"""A contextual bandit problem made from a table for classification."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from regretless import _values
from regretless.core.columns import Coded
from regretless.core.contexts import contexts_in, read_contexts
from regretless.core.frames import as_table
from regretless.environments.table import Table
from regretless.errors import TableError

_MOST_CLASSES = 1_000


class Labelled(Table):
    """Each row is a round and each class an arm. The right class has loss 0, and the others 1.

    Parameters
    ----------
    features
        A frame, a `regretless.Table`, rows of numbers, or a list of contexts. Numbers are made
        standard over the whole table, for the learners that need that.
    labels
        The name of the column of classes, or one class for each row.
    seed
        Shuffles the rows, since such tables are often sorted by class. None keeps their order.

    Attributes
    ----------
    classes
        The arms, in order.
    """

    def __init__(self, features: Any, labels: Any, seed: int | None = 0) -> None:
        if isinstance(labels, str):
            table = as_table("features", features)
            contexts, coded = contexts_in(table, ignore=[labels]), table.coded(table.find(labels))
        else:
            features, labels = _values.aligned({"features": features, "labels": labels})
            contexts = read_contexts(features)
            coded = Coded.of(_values.read(labels, nested=False).listed())
        if len(coded.codes) != contexts.count or "" in coded.spelt():
            raise TableError(f"each of the {contexts.count:,} rows needs one label")
        if len(coded.values) > _MOST_CLASSES:
            raise TableError(
                f"there are {len(coded.values):,} classes; the limit is {_MOST_CLASSES:,}"
            )
        self.classes: list[Hashable] = sorted(coded.values, key=lambda one: (type(one) is str, one))
        arms = np.array([self.classes.index(one) for one in coded.values])[coded.codes]
        rows = np.arange(len(arms))
        rows = rows if seed is None else np.random.default_rng(seed).permutation(rows)
        super().__init__(arms[rows, None] != np.arange(len(self.classes)))
        self.contexts, self.labels = contexts.standardised().take(rows), tuple(self.classes)
