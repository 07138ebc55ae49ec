"""Runs the arithmetic and algebra checks on steps that are taken as given."""

from trustalarm.chain import Chain, Step
from trustalarm.checks.maths import MEASURES, check_maths
from trustalarm.checks.parsed import ParsedChain


def check(steps, question=""):
    steps = [steps] if isinstance(steps, str) else steps
    return check_maths(ParsedChain(Chain(tuple(map(Step, steps)), question)))


def findings(steps, question=""):
    return check(steps, question)[0]


def standing(steps, question=""):
    return [finding for finding in findings(steps, question) if finding.stands]


def measured(name, steps, question=""):
    return [row[MEASURES.index(f"maths_{name}")] for row in check(steps, question)[1]]
