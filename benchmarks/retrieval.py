"""The library's search on SciFact: nDCG@10 over all claims, and the time that a query takes.

Embedding takes minutes the first time, and continues where it stopped.

python -m benchmarks.retrieval [--data FOLDER] [--folder FOLDER]
"""

import argparse
import json
import math
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coscientist import Library
from coscientist.domain.words import sentences
from coscientist.models.embeddings import MiniLM

LARGE = 50_000
TIMED_QUERIES = 200


class QueriesOnly:
    """A search takes as long whatever the papers' vectors hold, so the large library gets random ones."""

    def __init__(self) -> None:
        self._model = MiniLM()

    def embed_documents(self, texts: list[str]) -> NDArray[np.float64]:
        return np.random.default_rng(len(texts[0])).normal(size=(len(texts), 384))

    def embed_query(self, text: str) -> Any:
        return self._model.embed_documents([text])[0]


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def ndcg(found: Sequence[str], relevant: set[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, id in enumerate(found[:10]) if id in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def time_queries(library: Library, queries: Sequence[str]) -> str:
    seconds = []
    for query in queries:
        started = time.perf_counter()
        library.search(query)
        seconds.append(time.perf_counter() - started)
    first, rest = seconds[0], 1000 * np.array(seconds[1:])
    return (
        f"median {np.median(rest):.0f} ms, 95th percentile {np.percentile(rest, 95):.0f} ms, most {rest.max():.0f} ms; "
        f"the first, which loads the index, {first:.1f} s"
    )


def write_large_corpus(papers: Sequence[dict[str, Any]], path: Path) -> None:
    """Real sentences dealt out anew, so that words are as common as in real abstracts."""
    dealer, pool = random.Random(0), [sentence for paper in papers for sentence in sentences(paper["abstract"])]
    with path.open("w", encoding="utf-8") as file:
        for number in range(LARGE):
            title, abstract = f"{dealer.choice(papers)['title']} {number}", " ".join(dealer.sample(pool, 9))
            print(json.dumps({"id": str(number), "title": title, "abstract": abstract}), file=file)


def main(data: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    claims, corpus = read_lines(data / "scifact/claims.jsonl"), data / "scifact/papers.jsonl"
    queries = [claim["claim"] for claim in claims]
    library = Library(folder / "scifact.db")
    print(library.add(corpus))
    print("Queries:", time_queries(Library(library.path), queries[:TIMED_QUERIES]))
    scores = [
        ndcg([found.paper.id for found in library.search(query)], {each["paper_id"] for each in claim["evidence"]})
        for query, claim in zip(queries, claims, strict=True)
    ]
    error = statistics.stdev(scores) / math.sqrt(len(scores))
    print(f"nDCG@10 over {len(scores)} claims: {statistics.fmean(scores):.3f} (standard error {error:.3f})")

    write_large_corpus(read_lines(corpus), folder / "large.jsonl")
    started, embeddings = time.perf_counter(), QueriesOnly()
    imported = Library(folder / "large.db", embeddings=embeddings).add(folder / "large.jsonl")
    print(f"{imported} It took {time.perf_counter() - started:.0f} s, embedding aside.")
    print("Queries:", time_queries(Library(folder / "large.db", embeddings=embeddings), queries[:TIMED_QUERIES]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--folder", type=Path, default=Path("retrieval"))
    main(**vars(parser.parse_args()))
