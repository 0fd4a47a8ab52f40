"""FLAN-T5 in CTranslate2's 8-bit integers. It imports neither torch nor the plugin once it is converted."""

from pathlib import Path

import ctranslate2
from huggingface_hub import cached_assets_path, hf_hub_download
from tokenizers import Tokenizer

from benchmarks.common import LETTERS, Line, cores, prompt


def convert(model_name: str) -> Path:
    folder = cached_assets_path("dcmn_plugin", "ctranslate2", model_name) / "int8"
    if not (folder / "vmap.txt").exists():
        converter = ctranslate2.converters.TransformersConverter(model_name)
        converter.convert(str(folder), quantization="int8", force=True)
        # This has the decoder score the letters alone, and not its whole vocabulary.
        (folder / "vmap.txt").write_text(f"\t{' '.join(f'▁{each}' for each in LETTERS)}\n", "utf-8")
    return folder


class CTranslate2Peer:
    """`workers` read a batch each, side by side, and share out the cores."""

    def __init__(self, model_name: str, batch_size: int, workers: int = 1, device: str = "cpu") -> None:
        self.batch_size = batch_size
        self.tokenizer = Tokenizer.from_file(hf_hub_download(model_name, "tokenizer.json"))
        self.tokenizer.no_truncation()
        self.translator = ctranslate2.Translator(
            str(convert(model_name)), device, inter_threads=workers, intra_threads=cores() // workers
        )

    def predict(self, lines: list[Line]) -> list[int]:
        results = self.translator.translate_batch(
            [each.tokens for each in self.tokenizer.encode_batch(list(map(prompt, lines)))],
            max_batch_size=self.batch_size,
            max_input_length=0,
            beam_size=1,
            max_decoding_length=1,
            use_vmap=True,
            disable_unk=True,
        )
        return [LETTERS.find(each.hypotheses[0][0][-1]) for each in results]
