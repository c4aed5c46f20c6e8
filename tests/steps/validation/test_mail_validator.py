from random import Random

import pytest

from tests.support.ktr import chain, step

ADDRESSES = [
    *"a@b.co a.b+c@d-e.org o'x@b.com a@b a@b.c a@b.c0m a..b@c.de .a@b.de".split(),
    *"a@b.de. a@@b.de é@b.de a@b'c.de @b.de a@".split(),
    *(" a@b.de", "a@b.de ", "a @b.de", '"a b@"@c.de', "a@[1.2.3.4]", "a@[1.2.3.256]", "(x)a@b.de", "a@b.de(x(y))"),
    *("a(x)@b.de", "a@b.de\n", "", None),
]


@pytest.mark.parametrize("options", [{}, {"ResultAsString": True, "emailValideMsg": "y", "emailNotValideMsg": "n"}])
def test_addresses(oracle, options):
    random = Random(0)
    mixed = ["".join(random.choices(["ab", "ab", ".", ".cd", "@", " ", "'", '"', "-"], k=6)) for _ in range(100)]
    validator = step("MailValidator", emailfield="a", resultfieldname="ok", errorsFieldName="why", **options)
    assert "outputs" in oracle.check(chain(validator), {"a": ADDRESSES + mixed})
