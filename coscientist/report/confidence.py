"""How sure the ranking is, in plain words."""

from collections.abc import Sequence

from coscientist.domain.text import counted
from coscientist.report.document import Confidence
from coscientist.tournament.judges import JudgeReport
from coscientist.tournament.standings import Standing

# A rival with at least this chance of beating the leader makes first place too close to call.
CLOSE_CALL = 0.1
MOST_NAMED = 4
CAVEAT = "Ratings show what the judges prefer, not what is true: a consistent judge can still be wrong."


def confidence(table: Sequence[Standing], judges: Sequence[JudgeReport]) -> Confidence:
    if not table:
        return Confidence(summary="Nothing is ranked yet.", too_close_to_call=(), judges=tuple(judges))
    leader = table[0]
    rivals = [row.player for row in table[1:] if row.p_above_leader >= CLOSE_CALL]
    chance = f"a {leader.p_best:.0%} chance of being the judges' favourite"
    if rivals:
        more = f" and {len(rivals) - MOST_NAMED} more" if len(rivals) > MOST_NAMED else ""
        named = ", ".join(rivals[:MOST_NAMED]) + more
        verdict = f"First place is too close to call: {leader.player} leads with {chance}, but {named} could beat it."
    else:
        verdict = f"{leader.player} is clearly ahead, with {chance}."
    return Confidence(
        summary=" ".join([verdict, *(_describe(judge, len(judges) > 1) for judge in judges), CAVEAT]),
        too_close_to_call=(leader.player, *rivals) if rivals else (),
        judges=tuple(judges),
    )


def _describe(judge: JudgeReport, has_company: bool) -> str:
    consistency = "no pair was judged in both orders"
    if judge.consistency is not None:
        pairs = counted(judge.pairs_in_both_orders, "pair")
        consistency = f"kept its winner in {judge.consistency:.0%} of {pairs} when the order was swapped"
    odds = " Its ratings rest on its odds in both orders, with that bias removed." if judge.gives_odds else ""
    weight = f"; its weight is {judge.weight:.2f}" if has_company else ""
    return (
        f"The judge {judge.judge} is {judge.status}: it chose the one shown first in {judge.first_wins:.0%} "
        f"of {counted(judge.verdicts, 'verdict')}, and {consistency}{weight}.{odds}"
    )
