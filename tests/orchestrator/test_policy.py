from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from coscientist import Budget
from coscientist.orchestrator.policy import Payoff, Statistics, decide
from coscientist.testing import SimulatedModel
from tests.helpers import new_study

MID_RUN = Statistics(
    slots=8, running=7, calls_left=500, hypothesis_limit=None, verdicts_per_hypothesis=4, calls_per_match=1,
    has_plan=True, written=28, alive=28, living_children=10, active=28, reviews_to_start=0, verdicts=90,
    finished_verdicts=85, missing_opponents=0, critiques_started=2, critiques_ended=2, reviews_since_critique=1,
    set_aside_in_a_row=0, settled=False, generation=Payoff(18, 18, 4), evolution=Payoff(10, 10, 3),
    second_review=Payoff(1, 1, 0),
)  # fmt: skip


def wanted(**changes):
    return [agent for agent in decide(replace(MID_RUN, **changes)).agents if agent not in ("proximity", "reflection")]


def test_the_plan_comes_first():
    assert wanted(has_plan=False) == ["supervisor"]


def test_effort_goes_to_the_writer_that_pays_off():
    assert wanted(generation=Payoff(18, 18, 7), evolution=Payoff(10, 10, 0))[0] == "generation"
    assert wanted(generation=Payoff(18, 18, 1), evolution=Payoff(10, 10, 6))[0] == "evolution"


def test_matches_come_first_while_they_lag_or_a_newcomer_waits():
    assert wanted(verdicts=40)[0] == wanted(missing_opponents=2)[0] == "ranking"


def test_a_settled_table_frees_calls_for_new_ideas():
    assert wanted(verdicts=46)[0] == "ranking" != wanted(verdicts=46, settled=True)[0]


def test_second_reviews_go_deeper_when_they_change_verdicts():
    depths = [decide(replace(MID_RUN, second_review=Payoff(2, 2, changed))).review_depth for changed in (0, 2)]
    assert 0 < depths[0] < depths[1]


def test_writing_stops_while_there_is_budget_to_rank_what_exists():
    assert wanted(calls_left=24) == ["ranking"]


def test_each_stop_has_its_reason():
    for changes, reason in [
        ({"calls_left": 0}, "budget"),
        ({"hypothesis_limit": 28, "settled": True, "verdicts": 120}, "settled"),
        ({"hypothesis_limit": 28, "verdicts": 500}, "no_progress"),
        ({"set_aside_in_a_row": 8, "settled": True, "verdicts": 120}, "no_progress"),
    ]:
        assert wanted(running=0, **changes) == []
        assert decide(replace(MID_RUN, running=0, **changes)).stop_reason == reason


@given(st.integers(0, 400), st.integers(50, 5000), st.booleans(), st.integers(0, 8))
def test_with_budget_left_and_no_limit_on_hypotheses_there_is_always_work(verdicts, calls_left, settled, running):
    assert wanted(verdicts=verdicts, calls_left=calls_left, settled=settled, running=running)


def test_a_real_run_evolves_more_when_evolution_works():
    def children(gain):
        ranked = new_study(SimulatedModel(skill=2, evolution_gain=gain), concurrency=1).run(Budget(calls=350)).ranked()
        return sum(bool(h.parents) for h in ranked) / len(ranked)

    assert children(1.0) > 1.5 * children(-3.0)
