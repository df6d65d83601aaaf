"""Recordings of real producers, each with what its rows really held: a first line of truth, and then the events."""

import gzip
import json
from datetime import datetime
from itertools import groupby

import pytest

from tests.producers.checker import Checker
from tests.support.answers import get
from tests.support.events import FIXTURES, ingest

RECORDINGS = sorted((FIXTURES / "producers").glob("*.jsonl.gz"))


@pytest.mark.django_db
@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.name.partition(".")[0])
def test_answers_agree_with_the_rows(recording):
    truth, *events = map(json.loads, gzip.decompress(recording.read_bytes()).splitlines())
    checker = Checker(get, truth)
    for at, questions in groupby(truth["questions"], lambda question: question["at"]):
        due = [datetime.fromisoformat(event["eventTime"]) <= datetime.fromisoformat(at) for event in events]
        ingest([event for event, is_due in zip(events, due, strict=True) if is_due])
        events = [event for event, is_due in zip(events, due, strict=True) if not is_due]
        for question in questions:
            checker.check(question)
    print(checker.score.summary())
    checker.score.assert_meets_target()
