"""Merges failures into findings.

A known bug takes in only what its cure has cured. Any other finding takes in an exception unshrunk if it
explains that. A wrong result, a crash or a hang has no signature to go by, so it joins a finding only once
it has been shrunk itself.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from transfuzz.triage.finding import Case, Finding, Recurrence, Sighting

_SYMPTOMS = 100  # of one finding
VARIANT = "variant-"  # starts the name of the repro of a finding that was merged into another


@dataclass
class Findings:
    baseline: Sequence[Finding] = ()  # what earlier runs found
    confirmed: list[Finding] = field(default_factory=list)
    incomparable: list[Finding] = field(default_factory=list)
    unconfirmed: list[Finding] = field(default_factory=list)  # only `settle` adds to these

    @property
    def news(self) -> list[Finding]:
        return [finding for finding in self.confirmed if finding.case.is_new]

    def copy(self) -> "Findings":
        return Findings(self.baseline, [replace(each) for each in self.confirmed], self.incomparable)

    def of(self, sighting: Sighting, outcome: Case | None = None) -> Finding:
        """A finding of its own for the sighting as it stands, or for the `outcome` of its triage."""
        case, seen_in = outcome or sighting.case, (sighting.case.sketch,) if outcome else ()
        return Finding(case.name(), case, sighting.at, in_baseline=self._in_baseline(case), seen_in=seen_in)

    def explanation(self, case: Case) -> Finding | None:
        return next((finding for finding in self.news if finding.case.explains(case)), None)

    def restore(self, finding: Finding) -> None:
        finding.in_baseline = finding.in_baseline or self._in_baseline(finding.case)
        self._shelf(finding.case).append(finding)

    def file(self, new: Finding) -> Finding:
        """Gives `new`, or the finding that it duplicates, which keeps the plainer program of the two."""
        case, twin = new.case, self._twin(new.case)
        if twin is None:
            self._shelf(case).append(self._named_apart(new))
            return new
        twin.absorb(new.first, new.seen_in, new.count)
        twin.in_baseline |= new.in_baseline
        if case.is_new:
            own = (each.symptom for each in (twin.case, case) if each.shrunk or each.failure.is_specific)
            twin.symptoms = tuple(dict.fromkeys([*twin.symptoms, *new.symptoms, *own]))[:_SYMPTOMS]
        if (case.shrunk or not case.is_new) and _plainness(case) < _plainness(twin.case):
            variants = {name: text for name, text in twin.notes.items() if name.startswith(VARIANT)}
            twin.case, twin.notes = case, new.notes | variants
        return twin

    def join(self, findings: Iterable[Finding]) -> None:
        """Takes in those of several runs, in the order in which one run would have met them."""
        for finding in sorted(findings, key=lambda each: (not each.case.shrunk, each.first.index)):
            finding = replace(finding, in_baseline=finding.in_baseline or self._in_baseline(finding.case))
            if self._twin(finding.case) is None and (absorbing := self._absorbing(finding)):
                for other, sketch in zip(absorbing, finding.seen_in, strict=True):
                    other.absorb(finding.first, [sketch])
                if finding.case.script:
                    absorbing[0].notes = {
                        **absorbing[0].notes,
                        f"{VARIANT}{finding.id}.py": finding.case.script,
                    }
            else:
                self.file(finding)

    def count_by_signature(self, sighting: Sighting) -> Finding | None:
        """Counts an exception that will not be shrunk with a finding of its signature, if there is one."""
        return self._count_with(self.news, sighting) if sighting.case.failure.is_specific else None

    def settle(self, sighting: Sighting) -> Finding:
        """Counts a failure as far as its triage got, and gives the finding that does."""
        case = sighting.case
        if finding := self._twin(case) if case.known else self.explanation(case):
            finding.absorb(sighting.at)
            return finding
        if finding := self.count_by_signature(sighting):
            return finding
        if case.recurrence is not Recurrence.UNCONFIRMED:
            return self.file(self.of(sighting))
        if not (finding := self._count_with(self.unconfirmed, sighting)):
            self.unconfirmed.append(finding := self._named_apart(self.of(sighting)))
        return finding

    def _count_with(self, others: Iterable[Finding], sighting: Sighting) -> Finding | None:
        """What is known or in a baseline must not take in what is not."""
        own = self.of(sighting)
        kind = own.case.failure.bucket, own.known, own.is_new
        finding = next((f for f in others if (f.case.failure.bucket, f.known, f.is_new) == kind), None)
        if finding:  # a signature is too little to date a shrunk finding by
            finding.absorb(finding.first if finding.case.shrunk else sighting.at)
        return finding

    def _shelf(self, case: Case) -> list[Finding]:
        return self.incomparable if case.is_incomparable else self.confirmed

    def _in_baseline(self, case: Case) -> bool:
        return case.is_new and any(case.duplicates(earlier.case) for earlier in self.baseline)

    def _twin(self, case: Case) -> Finding | None:
        def is_twin(other: Case) -> bool:
            if case.is_incomparable:
                outcomes = {(each.failure.bucket, each.on_base, each.base_detail) for each in (case, other)}
                return len(outcomes) == 1
            return other.known == case.known and (case.known is not None or case.duplicates(other))

        return next((finding for finding in self._shelf(case) if is_twin(finding.case)), None)

    def _absorbing(self, finding: Finding) -> list[Finding]:
        """For each of its programs, the finding that one run would have counted it with, and not shrunk it.

        Empty unless all have one.
        """
        failure = finding.case.failure
        if not (finding.case.is_new and failure.is_specific and len(finding.seen_in) == finding.count):
            return []
        alike = [other for other in self.news if other.case.failure.bucket == failure.bucket]
        absorbing = [next((f for f in alike if f.case.is_part_of(each)), None) for each in finding.seen_in]
        return list(filter(None, absorbing)) if all(absorbing) else []

    def _named_apart(self, finding: Finding) -> Finding:
        """Two bugs can have one nesting and one signature: say, they are in two basic ops."""
        taken = {other.id for other in (*self.confirmed, *self.incomparable, *self.unconfirmed)}
        while finding.id in taken:
            finding.id += "x"
        return finding


def _plainness(case: Case) -> tuple[int, ...]:
    return case.recurrence is Recurrence.UNCONFIRMED, not case.shrunk, *case.test.size
