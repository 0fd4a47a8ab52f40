from collections import Counter
from collections.abc import Iterable

from allennlp.common import Tqdm
from allennlp.data import Instance, Vocabulary

from dcmn_plugin.data.cloze import is_entity
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.data.words import words_of


@Vocabulary.register("cloze_words", constructor="from_passages")
class ClozeWords(Vocabulary):
    """The commonest words of passages and questions, in lower case and without the entities."""

    @classmethod
    def from_passages(
        cls, instances: Iterable[Instance], max_vocab_size: int = 50000, min_count: int = 1
    ) -> Vocabulary:
        counts: Counter[str] = Counter()
        for passage in map(passage_of, Tqdm.tqdm(instances, desc="counting words")):
            counts.update(
                words_of(" ".join([passage.text, *(question.text for question in passage.questions)]))
            )
        words = {word: count for word, count in counts.items() if not is_entity(word)}
        return Vocabulary({"tokens": words}, {"tokens": min_count}, max_vocab_size)
