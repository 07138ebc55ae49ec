import pytest

import trustalarm


def stands(text):
    return any(finding.stands for finding in trustalarm.verify(text).findings)


@pytest.mark.parametrize(
    "text",
    ["60 / 3 = 18 hens.", "So 60/4 = $18 a day.", "120 ÷ 8 = 16 boxes", "63 / 3 = 18 each."],
)
def test_a_wrong_quotient_is_found_whatever_its_unit(text):
    assert stands(text)


@pytest.mark.parametrize(
    "text",
    ["60 / 3 = 20 hens.", "1/4 = 15 minutes.", "100 / 7 = 15 buses.", "3/2 = 90 minutes."],
)
def test_a_share_a_conversion_or_a_rounded_quotient_is_no_slip(text):
    assert not stands(text)
