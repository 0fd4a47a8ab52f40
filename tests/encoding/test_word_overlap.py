from dcmn_plugin.encoding.overlap import FARTHEST, IN_QUESTION, NEAREST, NOT_IN_PASSAGE, PassageWords

WORDS = PassageWords(token_ids=[1, 2, 3, 4, 5, 6, 7, 8], sentence_ids=[0, 0, 0, 0, 1, 1, 2, 2])


def test_phrase_lengths():
    assert WORDS.phrase_lengths([1, 2, 3, 4, 99, 7, 8, 5]) == [3, 3, 3, 3, 0, 2, 2, 1]


def test_closeness_falls_with_distance_from_the_questions_words():
    same, beside, far, asked, absent = WORDS.closeness([2, 5, 7, 1, 99], question=[1, 50])
    assert NEAREST == same > beside > far == FARTHEST
    assert (asked, absent) == (IN_QUESTION, NOT_IN_PASSAGE)
