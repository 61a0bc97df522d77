"""What tells a failure that is news from one that is not: a base, or else the cures of known bugs."""

from transfuzz.triage.finding import Case


class FailureFilter:
    """This one lets everything through."""

    def examine(self, case: Case) -> Case:
        """`case`, with the evidence on whether it is news."""
        return case

    def keeps(self, original: Case, smaller: Case) -> bool:
        """False if shrinking has slipped from the fault of `original` to one that is no news."""
        return True


NO_FILTER = FailureFilter()
