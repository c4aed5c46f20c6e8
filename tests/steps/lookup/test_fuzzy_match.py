from random import Random

import pytest

from tests.support.ktr import step
from tests.support.spanning import check_meeting

NAMES = ["Alabama", "New Hampshire", "Wyoming", "Straße 😀", "Mississippi", "Rhode Island"]
TYPED = ["alabama", "Albaama", "New Hampshyre", "WYOMIGN", "strasse 😀", "Missisipi", "rode island", None]


def fuzzy(algorithm, **options):
    settings = {
        "from": "R ready",
        "lookupfield": "name",
        "mainstreamfield": "typed",
        "outputmatchfield": "match",
        "outputvaluefield": None if algorithm == "needlemanwunsch" else "measure",
        "closervalue": True,
        "lookup": {"value": [{"name": "id", "rename": "found"}]},
    }
    return step("FuzzyMatch", algorithm=algorithm, **settings | options)


def check(oracle, search, typed, names):
    lookup = {"id": list(range(len(names))), "name": names}
    outcomes = []
    check_meeting(lambda *a, **k: outcomes.append(oracle.check(*a, **k)), search, [[], []], {"typed": typed}, lookup)
    assert "outputs" in outcomes[0]


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("levenshtein", {"maximalValue": 3, "caseSensitive": True}),
        ("dameraulevenshtein", {"minimalValue": 1, "maximalValue": 2}),
        ("needlemanwunsch", {"maximalValue": 2, "caseSensitive": True}),
        ("jaro", {"minimalValue": ".7"}),
        ("jarowinkler", {"minimalValue": 0.8, "maximalValue": 0.99}),
        ("pairsimilarity", {"minimalValue": 0.3}),
        ("levenshtein", {"maximalValue": 2, "closervalue": False, "separator": ","}),
    ],
)
def test_closest(oracle, algorithm, options):
    check(oracle, fuzzy(algorithm, **options), [*TYPED, "", "zzzzzzzz"], NAMES)


@pytest.mark.parametrize("algorithm", ["metaphone", "doublemataphone", "soundex", "refinedsoundex"])
def test_sounds(oracle, algorithm):
    check(oracle, fuzzy(algorithm), [text for text in TYPED if "😀" not in (text or "")], NAMES[:3])


@pytest.mark.parametrize("algorithm", ["levenshtein", "dameraulevenshtein", "jaro", "jarowinkler", "pairsimilarity"])
@pytest.mark.parametrize("name", ["abcab Cdab", "ba*", None])
def test_scores(oracle, algorithm, name):
    """With one candidate there are no ties, so that every score shows."""
    random = Random(1)
    typed = ["".join(random.choices("aabbcCd *", k=random.randrange(12))) for _ in range(60)]
    check(oracle, fuzzy(algorithm, maximalValue=99), typed, [name])
