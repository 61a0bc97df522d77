"""Joins the results of several runs."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from transfuzz.campaign.shard import Shard, missing
from transfuzz.campaign.state import CampaignState, Share, side_by_side
from transfuzz.errors import UserError
from transfuzz.execution.target import Identity
from transfuzz.results.reading import Stored
from transfuzz.triage.ledger import Ledger


def identity_of(parts: Sequence[Stored]) -> Identity:
    """The JAX that they all are of."""
    identities = {part.path: part.identity for part in parts if part.identity}
    if not identities:
        raise parts[0].damage[0]
    first, identity = next(iter(identities.items()))
    for path, other in identities.items():
        if other != identity:
            raise UserError(
                f"{first} is of {identity} and {path} of {other}; only one JAX's results can be merged"
            )
    bases = {part.path: part.base for part in parts if part.summary}
    for (here, one), (there, another) in pairwise(bases.items()):
        if one != another:
            raise UserError(
                f"{here} was run against {one or 'no base'} and {there} against {another or 'no base'}; "
                "only results with one base can be merged"
            )
    return identity


def merge(parts: Sequence[Stored], ledger: Ledger) -> CampaignState:
    """Refuses parts that would count a program twice, or leave some out unnoticed."""
    shares = [(part.path, share) for part in parts for share in part.shares]
    for (here, one), (there, another) in combinations(shares, 2):
        if one.seed == another.seed and one.shard.overlaps(another.shard):
            raise UserError(f"{here} ({_name(one)}) and {there} ({_name(another)}) hold the same programs")
        for term in one.terms.keys() & another.terms.keys() if one.seed == another.seed else ():
            if one.terms[term] != another.terms[term]:
                raise UserError(
                    f"{here} and {there} are not shards of one campaign: they differ in {term} "
                    f"({one.terms[term] or 'none'} and {another.terms[term] or 'none'})"
                )
    ledger.join(finding for part in parts for finding in part.findings)
    ledger.restore([], [sighting for part in parts for sighting in part.pending])
    return CampaignState(
        identity_of(parts),
        sorted((share for _, share in shares), key=lambda share: (share.seed, share.shard)),
        ledger,
        side_by_side([part.tally for part in parts]),
        interrupted=any(part.summary and part.summary.interrupted for part in parts),
        options={"merged": True, "ignore_known": all(part.ignores_known for part in parts)},
        base=next((part.base for part in parts if part.base), None),
        caveats=list(dict.fromkeys(each for part in parts for each in part.caveats)),
    )


def absent(shares: Sequence[Share]) -> list[str]:
    """A complaint for each shard that the others imply."""
    return [
        f"{_name(Share(seed, shard))} is missing"
        for seed in dict.fromkeys(share.seed for share in shares)
        for shard in missing([share.shard for share in shares if share.seed == seed])
    ]


def unfinished(shares: Sequence[Share]) -> list[str]:
    return [f"{_name(share)} did not finish" for share in shares if not share.finished]


def _name(share: Share) -> str:
    return f"{'the run' if share.shard == Shard() else f'shard {share.shard}'} of seed {share.seed}"
