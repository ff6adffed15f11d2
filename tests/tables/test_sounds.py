import pytest

from cmcore.tables.sounds import is_unusual, sounds_of


@pytest.mark.parametrize(
    ("labels", "sounds"),
    [
        ("sh th dh zh ch ng s", "ʃ θ ð ʒ tʃ ŋ s"),
        ("S T D Z tS N s t", "ʃ θ ð ʒ tʃ ŋ s t"),
        ("sha tha sa", "ʃ θ s"),
        ("aSHa aSa aTa aPa", "ʃ s t p"),
        ("aSa asa aTa", "ʃ s θ"),
        ("P T S SH", "p t s ʃ"),
        ("apa ipi utu", "p p t"),
        ("p t c", "p t ?"),
        ("aja aya acha", "dʒ j tʃ"),
        ("j dʒ", "j dʒ"),
        ("ja cha", "? tʃ"),
        ("zoo gee the", "? ? ?"),
        ("heed hid had hood", "i ɪ æ ʊ"),
        ("hid hɪd hæd", "i ɪ æ"),
        ("i ɪ æ u", "i ɪ æ u"),
        ("a e i o u", "? ? ? ? ?"),
    ],
)
def test_sounds_are_found_or_left_unknown(labels, sounds):
    found = sounds_of(frozenset(labels.split()))
    assert [found.get(label, "?") for label in labels.split()] == sounds.split()


def test_only_confusions_between_known_groups_are_unusual():
    assert [is_unusual("p", other) for other in ("t", "m", "tʃ", None)] == [False, True, False, False]
