"""Themes in the proximity graph, and a shortlist that is both strong and varied."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

Vector = NDArray[np.float32]

# Hypotheses share a cluster while their mean goal-aware similarity is above this.
CLUSTER_SIMILARITY = 0.45
SHORTLIST_SIZE = 5


def apart_from_goal(vectors: Vector, goal: Vector) -> Vector:
    """Unit vectors without the goal's direction. Every hypothesis echoes the goal, which makes all look alike."""
    rest = vectors - np.outer(vectors @ goal, goal)
    return np.asarray(rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-9), dtype=np.float32)


def cluster(ranked: Sequence[str], vectors: Mapping[str, Vector], goal: Vector | None) -> dict[str, int]:
    """Cluster numbers from 1, in the order of each cluster's best member. One without a vector stands alone."""
    embedded = [id for id in ranked if id in vectors]
    labels: dict[str, object] = {}
    if goal is not None and len(embedded) > 1:
        points = apart_from_goal(np.stack([vectors[id] for id in embedded]), goal)
        distances = np.clip(1 - points @ points.T, 0, 2)[np.triu_indices(len(embedded), 1)]
        tree = linkage(distances, method="average")
        labels = dict(zip(embedded, fcluster(tree, 1 - CLUSTER_SIMILARITY, criterion="distance"), strict=True))
    numbers: dict[object, int] = {}
    return {id: numbers.setdefault(labels.get(id, id), len(numbers) + 1) for id in ranked}


def shortlist(ranked: Sequence[str], clusters: Mapping[str, int]) -> list[str]:
    """The best of each cluster in the upper half of the table, filled up by rank."""
    upper = ranked[: max(1, (len(ranked) + 1) // 2)]
    champions: dict[int, str] = {}
    for id in upper:
        champions.setdefault(clusters[id], id)
    chosen = list(dict.fromkeys([*champions.values(), *upper]))[:SHORTLIST_SIZE]
    return [id for id in upper if id in chosen]
