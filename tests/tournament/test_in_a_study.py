from collections import Counter

import numpy as np
import pytest

from benchmarks.arena import World, random_elo_recall, recall
from coscientist import Budget, InputError
from coscientist.testing import SimulatedModel, planted_quality
from tests.helpers import new_study


@pytest.mark.servers
def test_the_gain_survives_a_pool_that_grows_during_the_run():
    ours, theirs = [], []
    for seed in range(60):
        model = SimulatedModel(seed=seed, order_bias=0.6, evolution_gain=-0.5)
        report = new_study(model, seed=seed, concurrency=1).run(Budget(calls=300)).report()
        assert report.rating_history[0].hypotheses < len(report.hypotheses) / 3
        truth = np.array([planted_quality(h.statement) for h in report.hypotheses])
        random = np.random.default_rng(seed)
        world = World(truth, lambda a, b, t=truth, r=random: float(r.logistic() < t[a] - t[b] + 0.6))
        assert len(report.matches) <= 4.5 * len(truth)
        ours.append(recall(world, np.array([h.elo for h in report.hypotheses])))
        theirs.append(
            np.mean([random_elo_recall(world, [4, 8, 12], 20 * seed + repeat) for repeat in range(10)], axis=0)
        )

    random_pairs, error = np.mean(theirs, axis=0), np.std(ours) / len(ours) ** 0.5
    print(f"ours {np.mean(ours):.2f} (standard error {error:.2f}); random pairs at 4n, 8n, 12n {random_pairs.round(2)}")
    assert np.mean(ours) - 3 * error > random_pairs[0]
    assert np.mean(ours) > random_pairs[1]


def test_a_judge_that_always_picks_the_first_is_a_warning():
    report = new_study(SimulatedModel(skill=0, order_bias=99)).run(Budget(calls=60)).report()

    (judge,) = report.confidence.judges
    assert (judge.status, judge.first_wins, judge.consistency) == ("without signal", 1, 0)
    assert any("without signal" in warning for warning in report.warnings)
    assert "too close to call" in report.confidence.summary and len(report.confidence.too_close_to_call) > 2


def test_a_judge_with_few_verdicts_is_untested():
    assert any("is untested" in warning for warning in new_study().run(Budget(calls=12)).report().warnings)


def test_two_judges_share_a_tournament_and_the_sound_one_gets_more_weight_and_matches():
    judges = [SimulatedModel("coin", skill=0, seed=1), SimulatedModel("sound", skill=3, seed=2)]

    report = new_study({"default": SimulatedModel(), "judge": judges}, concurrency=1).run(Budget(calls=500)).report()

    by_name = {judge.judge.partition(":")[2]: judge for judge in report.confidence.judges}
    assert by_name["sound"].weight == 1 and by_name["coin"].status != "informative"
    assert by_name["coin"].weight < 0.5 and 2 * by_name["coin"].verdicts < by_name["sound"].verdicts
    assert report.rating_history[-1].calls > report.rating_history[0].calls
    assert all(point.best_elo >= point.top10_elo for point in report.rating_history)


def test_a_persons_votes_move_the_ranking():
    study = new_study(concurrency=1).run(Budget(calls=50))
    *others, last = study.ranked()

    for turn, other in enumerate(others):
        study.vote(*(last.id, other.id)[:: 1 if turn % 2 else -1], winner=last.id, voter="me", reason="I tried it.")

    report = study.report()
    assert next(h for h in report.hypotheses if h.id == last.id).elo > last.elo + 50
    assert Counter(match.judge for match in report.matches)["person:me"] == report.confidence.judges[1].verdicts
    with pytest.raises(InputError, match="H99"):
        study.vote("H1", "H99", winner="H1", voter="me")
