"""JUnit XML. A test fails for what is new; what is known, fixed or unconfirmed is skipped."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from transfuzz.known.replay import Status
from transfuzz.printable import printable
from transfuzz.report.contents import Contents
from transfuzz.report.words import standing
from transfuzz.results.headline import title
from transfuzz.results.records import Column

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(contents: Contents) -> str:
    root = Element("testsuites", name="transfuzz")
    if contents.state or contents.flaws:
        root.append(_campaign(contents))
    root.extend([_regressions(column) for column in contents.columns])
    for group in [root, *root]:
        group.attrib |= {name: str(len(group.findall(f".//{tag}"))) for name, tag in _COUNTED.items()}
    del root.attrib["skipped"]  # which the schema allows on a suite alone
    indent(root)
    return _NOT_IN_XML.sub(
        "?", f'<?xml version="1.0" encoding="utf-8"?>\n{printable(tostring(root, encoding="unicode"))}\n'
    )


def _campaign(contents: Contents) -> Element:
    seconds = contents.state.tally.seconds if contents.state else 0
    suite = Element("testsuite", name=f"campaign on {contents.subject}", time=str(seconds))
    whole = SubElement(
        suite, "testcase", classname="transfuzz.run", name="results are whole", time=str(seconds)
    )
    if contents.flaws:
        SubElement(whole, "error", message="; ".join(contents.flaws))
    for caveat in contents.caveats:
        SubElement(
            SubElement(suite, "testcase", classname="transfuzz.caveats", name=caveat),
            "skipped",
            message=caveat,
        )
    for finding in contents.findings:
        test = SubElement(
            suite, "testcase", classname="transfuzz.run", name=f"{finding.id}: {title(finding.case)}"
        )
        failure = finding.case.failure
        if finding in contents.account.new:
            body = f"{contents.script(finding)}\n{failure.detail}"
            SubElement(
                test,
                "failure",
                message=finding.case.failure.numbers or failure.signature,
                type=failure.kind.value,
            ).text = body
        else:
            SubElement(test, "skipped", message=f"{standing(finding)}: {finding.known or failure.signature}")
    return suite


def _regressions(column: Column) -> Element:
    suite = Element("testsuite", name=f"regressions on JAX {column.jax} ({column.device})")
    for row in column.regressions:
        test = SubElement(suite, "testcase", classname="transfuzz.regress", name=row.name)
        if row.status.is_alarm:
            SubElement(test, "failure", message=row.message, type=row.status.value)
        elif row.status is Status.BROKEN:
            SubElement(test, "error", message=row.message, type=row.status.value)
        elif row.status is not Status.PASSES:
            SubElement(test, "skipped", message=row.message)
    return suite
