"""How well the tournament finds the best, how honest its intervals and judge tests are, and how fast it is.

python -m benchmarks.tournament [recall] [coverage] [signal] [judges] [speed] [--data FOLDER]
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.arena import JUDGE, World, active_recall, crowd_votes, play, random_elo_recall, simulated
from coscientist.domain.records import Match
from coscientist.tournament.fit import ELO_PER_LOGIT, START_ELO, Floats, fit
from coscientist.tournament.judges import JudgeReport, assess_judges
from coscientist.tournament.standings import standings
from coscientist.tournament.tournament import Tournament

ACTIVE = (2, 4, 8)
RANDOM = (2, 4, 8, 12, 16, 32)
PLOT = Path(__file__).parent.parent / "docs/images/recall.png"


def over_seeds(measure: Callable[[int], list[float]], seeds: int) -> Floats:
    with ProcessPoolExecutor() as pool:
        return np.array(list(pool.map(measure, range(seeds), chunksize=10)))


@cache
def _worlds(data: Path | None) -> Callable[[int], World]:
    return crowd_votes(data) if data else simulated


def _recalls(data: Path | None, seed: int) -> list[float]:
    world = _worlds(data)
    return active_recall(world(seed), ACTIVE, seed) + random_elo_recall(world(seed), RANDOM, seed)


def recall(data: Path) -> None:
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for panel, (name, source) in zip(panels, (("Simulated judge", None), ("UKPConvArg votes", data)), strict=True):
        table = over_seeds(partial(_recalls, source), 500)
        ours, theirs = table[:, : len(ACTIVE)], table[:, len(ACTIVE) :]
        for label, multiples, part in (("coscientist", ACTIVE, ours), ("random pairs, Elo", RANDOM, theirs)):
            print(name, label, dict(zip(multiples, part.mean(axis=0).round(3).tolist(), strict=True)))
            panel.errorbar(multiples, part.mean(axis=0), _margin(part), marker="o", markersize=4, label=label)
        for multiple in (12, 16):
            gain = ours[:, ACTIVE.index(4)] - theirs[:, RANDOM.index(multiple)]
            print(f"  ours at 4n less theirs at {multiple}n: {gain.mean():+.3f} ± {_margin(gain):.3f}")
        panel.set(title=name, xscale="log", xlabel="Judge calls per hypothesis")
        panel.set_xticks(RANDOM, map(str, RANDOM))
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Recall of the true top 5")
    panels[0].legend(loc="lower right")
    figure.savefig(PLOT, dpi=110)


def _margin(values: Floats) -> Floats:
    """Half of the mean's 95% interval."""
    return np.asarray(1.96 * values.std(axis=0) / np.sqrt(len(values)))


def _coverage(deviation: float, seed: int) -> list[float]:
    world = simulated(seed, deviation=deviation)
    truth = START_ELO + ELO_PER_LOGIT * (world.truth - world.truth.mean())
    figures = []
    for tournament in play(world, [4 * 48, 8 * 48], seed):
        table = standings(fit(tournament.players, tournament.verdicts), tournament.players)
        figures.append(float(np.mean([row.elo_low <= truth[int(row.player)] <= row.elo_high for row in table])))
        figures.append(float(np.mean([row.elo_high - row.elo_low for row in table])))
    return figures


def coverage(data: Path) -> None:
    for deviation in (0.6, 1.2, 2.5):
        held, width, held_later, width_later = over_seeds(partial(_coverage, deviation), 100).mean(axis=0)
        print(
            f"deviation {deviation}: 4n {held:.1%}, {width:.0f} Elo wide; 8n {held_later:.1%}, {width_later:.0f} wide"
        )


def _informative(size: int, skill: float, bias: float, seed: int) -> list[float]:
    tournaments = play(simulated(seed, size, skill=skill, bias=bias), [2 * size, 4 * size, 8 * size], seed)
    return [float(_reports(t.verdicts)[0].status == "informative") for t in tournaments]


def signal(data: Path) -> None:
    print("Called informative after 2n, 4n and 8n calls:")
    for name, skill, bias, sizes, seeds in (
        ("always first", 0, 99, (6, 48), 20),
        ("coin", 0, 0, (6, 12, 24, 48), 200),
        ("sound", 1, 0.6, (48,), 200),
    ):
        for size in sizes:
            print(f"  {name}, n = {size}:", over_seeds(partial(_informative, size, skill, bias), seeds).mean(axis=0))


def _reports(verdicts: list[Any]) -> list[JudgeReport]:
    players = sorted({player for verdict in verdicts for player in (verdict.first, verdict.second)})
    return assess_judges(verdicts, fit(players, verdicts))


def judges(data: Path) -> None:
    def records(name: str) -> list[Any]:
        return list(map(json.loads, (data / name / "judgments.jsonl").read_text(encoding="utf-8").splitlines()))

    rows = records("pairwise_eqbench3")
    score = {"first": 1.0, "second": 0.0}
    verdicts = [
        Match(
            first=f"{r['task']} {r['first']}",
            second=f"{r['task']} {r['second']}",
            p_first=score.get(r["winner"], 0.5),
            judge=JUDGE,
        )
        for r in rows
    ]
    (report,) = _reports(verdicts)
    counted = np.mean([score.get(row["winner"], 0.5) for row in rows])
    print(f"EQ-Bench 3, first wins: reported {report.first_wins:.4f}, counted {counted:.4f}")
    by_judge = defaultdict(list)
    for row in records("pairwise_llmbar"):
        if row["winner_shown_1_2"] in (1, 2) and row["winner_shown_2_1"] in (1, 2):
            by_judge[row["judge"]].append(row)
    for judge, rows in by_judge.items():
        verdicts = [
            Match(first=f"{r['id']} {a}", second=f"{r['id']} {b}", p_first=r[f"winner_shown_{a}_{b}"] == a, judge=judge)
            for r in rows
            for a, b in ((1, 2), (2, 1))
        ]
        counted = np.mean([row["winner_shown_1_2"] == row["winner_shown_2_1"] for row in rows])
        print(f"LLMBar, {judge}, consistency: reported {_reports(verdicts)[0].consistency:.4f}, counted {counted:.4f}")


def speed(data: Path) -> None:
    size, matches = 2000, 1000
    world, random, tournament = simulated(0, size), np.random.default_rng(0), Tournament()
    for player in range(size):
        tournament.add(str(player))

    def verdict(first: str, second: str) -> Match:
        return Match(first=first, second=second, p_first=world.judge(int(first), int(second)), judge=JUDGE)

    tournament.restore([verdict(*map(str, random.choice(size, 2, replace=False))) for _ in range(20_000)])
    on_the_loop, refits = [], 0.0
    for _ in range(matches):
        started = time.perf_counter()
        pairing = tournament.next_pairing([JUDGE], max_calls=1)
        assert pairing
        tournament.record(verdict(pairing.first, pairing.second))
        if tournament.refit_due:
            task, refit_started = tournament.refit_task(), time.perf_counter()
            refitted = task()
            refit = time.perf_counter() - refit_started
            refits, started = refits + refit, started + refit
            tournament.adopt(*refitted)
        on_the_loop.append(time.perf_counter() - started)
    print(f"{1000 * (sum(on_the_loop) + refits) / matches:.1f} ms a match with refits, which a run does in a thread;")
    print(f"the longest step outside them took {1000 * max(on_the_loop):.0f} ms")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (recall, coverage, signal, judges, speed)}
    parser = argparse.ArgumentParser()
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    arguments = parser.parse_args()
    for name in arguments.measures:
        measures[name](arguments.data)
