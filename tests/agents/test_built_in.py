import json
import re
from collections import Counter

import pytest

from coscientist import Budget, Goal, InputError
from coscientist.agents.prompts import PLACEHOLDERS, checked, shipped_prompts
from coscientist.testing import SimulatedModel
from tests.helpers import GOAL, asking_for, asks_for, new_study, reopen, rows


def proposing(*statements, relation="different"):
    """A model that writes these statements first, and then its own."""
    queue = list(statements)

    def respond(request):
        if asks_for(request, "statement") and queue:
            return json.dumps(dict.fromkeys(request.schema["properties"], "Text") | {"statement": queue.pop(0)})
        return json.dumps({"relation": relation}) if asks_for(request, "relation") else None

    return SimulatedModel(respond=respond)


@pytest.fixture
def finished():
    model = SimulatedModel()
    goal = Goal(GOAL, constraints=["no diving"], criteria=["elegance"])
    return model, new_study(model, goal, concurrency=1).run(Budget(calls=160)).report()


def test_generation_is_aimed_at_different_areas_and_told_what_exists(finished):
    model, report = finished
    prompts = [request.user for request in asking_for(model, "statement") if "focus area" in request.user]

    assert len({prompt.rpartition("focus area")[2] for prompt in prompts}) == len(prompts) > 6
    assert all(h.title in prompts[3] for h in report.hypotheses if h.id in ("H1", "H2", "H3"))
    assert all("no diving" in request.system for request in model.requests)


def test_the_critique_reaches_later_prompts(finished):
    model, _ = finished
    ((advice,),) = rows("SELECT text FROM notes WHERE kind = 'critique' ORDER BY id LIMIT 1")
    told = [request for request in model.requests if advice in request.system]

    assert all(any(asks_for(request, field) for request in told) for field in ("statement", "weakness", "winner"))
    assert any("Earlier hypothesis" in request.user for request in told)


def test_evolution_adds_children_and_leaves_parents_alone(finished):
    _, report = finished
    by_id = {h.id: h for h in report.hypotheses}
    children = [h for h in report.hypotheses if h.origin.agent == "evolution"]

    assert {child.origin.strategy for child in children} == {"refine", "combine", "diverge"}
    for child in children:
        assert len(set(child.parents)) == (2 if child.origin.strategy == "combine" else 1)
        assert all(by_id[parent].statement != child.statement for parent in child.parents)


def test_orders_are_balanced_and_no_question_is_asked_twice(finished):
    _, report = finished
    lead = Counter(match.first for match in report.matches)
    lead.subtract(match.second for match in report.matches)

    assert max(map(abs, lead.values())) <= 3
    assert len({(match.first, match.second) for match in report.matches}) == len(report.matches)


def test_the_judge_sees_criteria_and_reviews_but_no_rating_id_or_origin(finished):
    model, report = finished
    reviews = [review.weakness for h in report.hypotheses for review in h.reviews]

    for request in asking_for(model, "winner"):
        assert "elegance" in request.system
        assert sum(weakness in request.user for weakness in reviews) >= 2
        assert not re.search(r"\bH\d|Elo|1200|evolution|generation", request.system + request.user)
    assert all(match.reason for match in report.matches)


def test_leaders_debate_and_the_rest_are_compared_in_one_turn(finished):
    model, report = finished
    debates = [match for match in report.matches if match.debate]

    assert 0 < len(debates) < len(report.matches) / 5
    assert [turn[:5] for turn in debates[0].debate] == ["For a", "For b", "For b", "For a"]
    assert any(all(turn in request.user for turn in debates[0].debate) for request in asking_for(model, "winner"))
    assert any(debates[0].debate[0] in request.user for request in asking_for(model, "argument"))


def test_leaders_get_a_second_review(finished):
    _, report = finished
    twice = [h for h in report.hypotheses if [review.kind for review in h.reviews] == ["initial", "recurrent"]]

    assert 0 < len(twice) < len(report.hypotheses) / 2


SHADE = "Shade from turbid water protects corals from bleaching during marine heatwaves."


@pytest.mark.parametrize("profile", ["standard", "small"])
def test_real_embeddings_set_a_reworded_duplicate_aside_before_it_is_reviewed(profile):
    twin = "Shade from turbid water shields corals from bleaching during marine heatwaves."
    denial = "Shade from turbid water does not protect corals from bleaching during marine heatwaves."
    model = proposing(SHADE, twin, *([denial] if profile == "small" else []), relation="same")

    report = new_study(model, embeddings=None, profile=profile, concurrency=1).run(Budget(calls=60)).report()

    assert [(h.statement, h.reason, h.reviews) for h in report.set_aside][:1] == [(twin, "Duplicate of H1.", ())]
    assert not any(twin in request.user for request in asking_for(model, "weakness"))
    assert denial not in [h.statement for h in report.set_aside]


def test_a_near_twin_that_the_model_calls_different_stays():
    model = proposing(SHADE, SHADE.replace("protects", "never protects"))

    report = new_study(model, concurrency=1).run(Budget(calls=50)).report()

    assert len(asking_for(model, "relation")) == 1 and not report.set_aside


def test_text_that_the_embeddings_cannot_read_is_not_taken_for_a_duplicate():
    statements = ["浊水遮荫可减轻珊瑚白化。", "草食性鱼类促进珊瑚礁恢复。", "耐热共生藻提高珊瑚存活率。"]

    report = new_study(proposing(*statements), embeddings=None, profile="small").run(Budget(calls=60)).report()

    assert set(statements) < {h.statement for h in report.hypotheses}


def test_a_model_that_repeats_itself_stops_for_want_of_progress():
    model = proposing(SHADE, "Grazing fish clear the way for recruits.", *[SHADE] * 500)

    report = new_study(model).run(Budget(calls=1000)).report()

    assert (report.study.stop_reason, len(report.hypotheses)) == ("no_progress", 2)
    assert report.usage.calls < 100


def test_the_small_profile_is_short_and_says_what_it_is():
    model = SimulatedModel(soft=True)

    report = new_study(model, profile="small", concurrency=1).run().report()

    assert len(report.hypotheses) >= 7 and min(h.matches for h in report.hypotheses) >= 5
    assert max(request.max_tokens for request in model.requests) <= 400
    assert not asking_for(model, "argument") and not asking_for(model, "reason")
    assert {(m.first, m.second) for m in report.matches} >= {(m.second, m.first) for m in report.matches[:-1]}


def test_a_replaced_prompt_is_used_and_kept_with_the_study():
    model = SimulatedModel()
    study = new_study(model, prompts={"generation": "Think like an ecologist. $goal\n---\nCosts $$5: $focus"})
    reopen(study, model=model).run(Budget(calls=12))

    request = asking_for(model, "statement")[0]
    assert request.system == f"Think like an ecologist. Research goal: {GOAL}"
    assert request.user.startswith("Costs $5: ")


@pytest.mark.parametrize(
    ("prompts", "message"),
    [
        ({"generaton": "$goal"}, "did you mean 'generation'"),
        ({"generation": "$goal $focuss"}, "did you mean 'focus'"),
        ({"ranking": "$goal $a"}, r"lacks \$b"),
        ({"generation": "$goal costs $5"}, "dollar sign"),
    ],
)
def test_a_bad_prompt_is_refused(prompts, message):
    with pytest.raises(InputError, match=message):
        new_study(prompts=prompts)


def test_the_shipped_prompts_pass_the_same_check():
    assert {name.partition(".")[0] for name in shipped_prompts()} == set(PLACEHOLDERS)
    for name, text in shipped_prompts().items():
        assert checked(name.partition(".")[0], text) == text.strip()
