import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.arena import JUDGE, play, simulated
from coscientist import Match
from coscientist.tournament.clusters import cluster, shortlist
from coscientist.tournament.fit import fit
from coscientist.tournament.judges import assess_judges
from coscientist.tournament.standings import standings
from coscientist.tournament.tournament import Tournament

PLAYERS = list("abcdef")


def verdict(first, second, p_first=1.0, judge=JUDGE):
    return Match(first=str(first), second=str(second), p_first=p_first, judge=judge)


def table(verdicts, players=PLAYERS):
    return {row.player: row for row in standings(fit(players, verdicts), players)}


def verdicts_among(players, judges=("one", "two")):
    pairs = st.permutations(players).map(lambda order: order[:2])
    one = st.builds(
        lambda pair, p, judge: verdict(*pair, p, judge),
        pairs,
        st.sampled_from([0, 0.3, 0.5, 1]),
        st.sampled_from(judges),
    )
    return st.lists(one, min_size=1, max_size=40)


def random_pairs(world, count, judge=JUDGE, seed=0):
    pairs = np.random.default_rng(seed).permutation([(a, b) for a in range(len(world.truth)) for b in range(a)])[:count]
    return [
        verdict(a, b, world.judge(a, b), judge)
        for a, b in (pair[:: 1 if i % 2 else -1] for i, pair in enumerate(pairs))
    ]


def test_the_fit_agrees_with_an_independent_library(monkeypatch):
    monkeypatch.setattr("coscientist.tournament.fit.BIAS_PRIOR_DEVIATION", 1e-6)
    monkeypatch.setattr("coscientist.tournament.fit.WHIM_DEVIATION", 0)
    verdicts = random_pairs(simulated(0, 20, bias=0), 150)
    wins = [(int(v.first), int(v.second))[:: 1 if v.p_first else -1] for v in verdicts]

    ours = fit(list(map(str, range(20))), verdicts, spread=1.5)

    mean, covariance = choix.ep_pairwise(20, wins, alpha=1 / 1.5**2)
    assert ours.strength == pytest.approx(mean, abs=0.005)
    assert ours.covariance == pytest.approx(covariance, abs=0.005)


@given(verdicts_among(PLAYERS), st.randoms())
def test_the_order_of_verdicts_does_not_matter(verdicts, random):
    assert table(random.sample(verdicts, len(verdicts))) == table(verdicts)


@given(verdicts_among(PLAYERS))
def test_asking_again_is_not_fresh_evidence(verdicts):
    once, often = table(verdicts), table(verdicts * 4)

    assert all((once[p].elo_low, once[p].elo_high) == (often[p].elo_low, often[p].elo_high) for p in PLAYERS)


@given(verdicts_among(PLAYERS[1:], [JUDGE]))
def test_an_unbeaten_player_gets_a_finite_rating_above_the_start(others):
    sweep = [verdict(*pair) for other in PLAYERS[1:] for pair in (("a", other, 1), (other, "a", 0))]

    unbeaten = table(others + sweep)["a"]

    assert 1200 < unbeaten.elo < unbeaten.elo_high < 3500


@given(verdicts_among(PLAYERS[:3]), verdicts_among(PLAYERS[3:]))
def test_disconnected_groups_are_each_centred_on_the_start(one_group, other_group):
    rows = table(one_group + other_group)

    assert sum(rows[p].elo for p in PLAYERS[:3]) == pytest.approx(3600, abs=1)
    assert sum(row.p_best for row in rows.values()) == pytest.approx(1)
    assert all(row.elo_low < row.elo < row.elo_high for row in rows.values())


def test_order_bias_is_recovered_and_earns_nobody_a_rating():
    assert fit(list(map(str, range(40))), random_pairs(simulated(1, 40, bias=1), 700)).bias[JUDGE] == pytest.approx(
        1, abs=0.25
    )
    always_first = [verdict(a, b) for a in PLAYERS for b in PLAYERS if a != b]
    assert [row.elo for row in table(always_first).values()] == pytest.approx([1200] * 6)


def test_a_coin_flipping_judge_gets_little_weight_however_much_it_says():
    sound = random_pairs(simulated(2, 30, skill=1.5), 250, "sound")
    coin = random_pairs(simulated(3, 30, skill=0), 400, "coin", seed=1)

    reports = {r.judge: r for r in assess_judges(sound + coin, fit(list(map(str, range(30))), sound + coin))}

    assert (reports["sound"].status, reports["sound"].weight) == ("informative", 1)
    assert reports["coin"].status == "without signal" and reports["coin"].weight < 0.25


def test_bias_and_consistency_are_plain_counts():
    verdicts = [verdict(*v) for v in (("a", "b", 1), ("b", "a", 0), ("a", "c", 1), ("c", "a", 1), ("d", "e", 1))]

    (report,) = assess_judges(verdicts, fit(PLAYERS, verdicts))

    assert (report.first_wins, report.consistency, report.status) == (0.8, 0.5, "untested")


def test_pairing_counts_matches_in_flight_and_spends_the_rest_on_the_top():
    world = simulated(4)
    (tournament,) = play(world, [300], 4)
    played = np.array([tournament.played[str(player)] for player in np.argsort(-world.truth)])

    assert played.min() >= 2 and played[:10].mean() > 2 * played[-20:].mean()
    tournament.add("newcomer")
    for _ in range(2):
        pairing = tournament.next_pairing([JUDGE], max_calls=1)
        assert "newcomer" in (pairing.first, pairing.second)
        tournament.begin(pairing.first, pairing.second, JUDGE)
    assert not tournament.missing_opponents()


def test_pairing_favours_close_neighbours():
    tournament = Tournament()
    for player in PLAYERS:
        tournament.add(player)

    def similarity(names):
        return np.array([[float({a, b} == {"b", "e"}) for a in names] for b in names])

    pairing = tournament.next_pairing([JUDGE], similarity=similarity)

    assert {pairing.first, pairing.second} == {"b", "e"}


def test_the_shortlist_is_strong_and_varied():
    ranked = [f"H{n}" for n in range(1, 15)]
    themes = [1, 1, 1, 1, 1, 2, 3, 4, 4, 4, 4, 4, 4, 4]
    goal = np.eye(6, dtype=np.float32)[0]
    vectors = {
        id: (3 * goal + np.eye(6, dtype=np.float32)[theme]) / 10**0.5 for id, theme in zip(ranked, themes, strict=True)
    }

    clusters = cluster(ranked, vectors, goal)

    assert list(clusters.values()) == themes
    assert shortlist(ranked, clusters) == ["H1", "H2", "H3", "H6", "H7"]
