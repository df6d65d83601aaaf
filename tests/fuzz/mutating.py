"""Seeded damage to bytes, text and JSON documents. FUZZ_ROUNDS and FUZZ_SEED make a run longer, and another."""

import os
from copy import deepcopy
from random import Random

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
SEED = os.environ.get("FUZZ_SEED", "0")

WORDS = [
    *"{}[]\",:;\\\n\r\t\0 #@/*%_$.-+='|",
    *("", "\r\n", "\ufeff", "\ud800", "\\ud800", "\\u0000", "é", "İ", "٣", "²", "😀", "\u2028", "\x1a", "\x1e"),
    *("null", "true", "NaN", "1e999", "-0", "0", "9" * 20, "9" * 5000, str(2**63), "1.5", "1E+18", "x" * 9000),
    *('{"eventTime":', '"events":[', '{"run":{', "[" * 300, "INFO ", "latest", "{date}", "{yyyy}", "[UTC]", "[../a]"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59.999999-23:59", "1969-12-31T23:59:59Z", "1970-01-01", "W53"),
]
VALUES = [
    None,
    True,
    0,
    -1,
    2**31,
    2**63 - 1,
    -(2**63),
    2**64,
    10**400,
    0.5,
    1e308,
    [],
    {},
    [None],
    [[]],
    [{}],
    {"": {}},
]


latest_case = [""]


def cases(count):
    """Each case has a generator of its own, so it does not depend on those before it."""
    for number in range(count * ROUNDS):
        latest_case[0] = f"FUZZ_SEED={SEED}, case {number}"
        yield Random(f"{SEED}/{number}")


def _spliced(random, original, new_part):
    for _ in range(random.choice([1, 1, 2, 5])):
        start = random.randint(0, len(original))
        end = start + random.choice([0, 0, 1, 1, 4, 60])
        other = random.randint(0, len(original))
        original = random.choices(
            [
                original[:start] + (part := new_part()) + original[end:],
                original[:start] + part + original[start + len(part) :],
                original[:start] + original[end:],
                original[:start] + original[other : other + 80] + original[start:],
                original[:start],
            ],
            [6, 6, 2, 2, 1],
        )[0]
    return original


def damaged_text(random, text):
    return _spliced(random, text, lambda: random.choice(WORDS))


def damaged_bytes(random, data):
    def part():
        word = random.choice(WORDS).encode(errors="surrogatepass")
        return random.choice([word, random.randbytes(1), b"\xff" * 4])

    return _spliced(random, data, part)


def damaged_document(random, document):
    """Changes `document`, which stays JSON."""
    for _ in range(random.choice([1, 2, 6])):
        if places := list(_places(document)):
            holder, key = random.choice(places)
            value = holder[key]
            if random.random() < 0.1:
                del holder[key]
            elif isinstance(value, str) and random.random() < 0.4:
                holder[key] = damaged_text(random, value)
            else:
                holder[key] = deepcopy(random.choice(random.choice([VALUES, WORDS])))
    return document


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
