"""Running a sequence-to-sequence model through CTranslate2, in 8 bits."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import ctranslate2
import torch

from ml.messages import InputError, gettext_noop
from ml.neural import pretrained

MAX_TOKENS = 160
BATCH_TOKENS = 1024
DECODINGS: dict[str, dict[str, float]] = {
    "greedy": {"beam_size": 1},
    "beam": {"beam_size": 4, "num_hypotheses": 4},
    "sampling": {"beam_size": 1, "num_hypotheses": 4, "sampling_topk": 20, "sampling_temperature": 0.7},
}


class Decoder:
    """A model folder holds only safetensors, so it is converted each time it is loaded."""

    def __init__(self, folder: Path, precision: str = "int8") -> None:
        self.tokenizer = pretrained.load_tokenizer(folder.resolve())
        with tempfile.TemporaryDirectory() as scratch:
            try:
                converter = ctranslate2.converters.TransformersConverter(str(folder.resolve()))
                converted = converter.convert(f"{scratch}/model", quantization=precision)
                # CTranslate2 needs CUDA 12's libraries, and torch brings those of CUDA 13.
                self.translator = ctranslate2.Translator(converted, "cpu", intra_threads=torch.get_num_threads())
            except (ValueError, RuntimeError) as error:
                message = gettext_noop("Use a base model of the T5, BART, Pegasus or Marian families.")
                raise InputError(message) from error

    def fits(self, prompt: str) -> bool:
        return len(prompt) < 20 * MAX_TOKENS and len(self.tokenizer(prompt).input_ids) <= MAX_TOKENS

    def decode(self, prompts: Sequence[str], decoding: str) -> list[list[str]]:
        """Candidates for each prompt, likeliest first. One that did not reach its end is never returned."""
        if not prompts:
            return []
        encoded = self.tokenizer(list(prompts), return_offsets_mapping=True)
        results = self.translator.translate_batch(
            [self.tokenizer.convert_ids_to_tokens(ids) for ids in encoded.input_ids],
            max_batch_size=BATCH_TOKENS,
            batch_type="tokens",
            max_decoding_length=max(map(len, encoded.input_ids)) * 3 // 2 + 8,
            return_end_token=True,
            **DECODINGS[decoding],
        )
        decoded = []
        for prompt, ids, spans, result in zip(prompts, encoded.input_ids, encoded.offset_mapping, results, strict=True):
            unknown = [
                prompt[a:b] for id_, (a, b) in zip(ids, spans, strict=True) if id_ == self.tokenizer.unk_token_id
            ]
            texts = [self._text(tokens, unknown) for tokens in result.hypotheses]
            decoded.append([text for text in texts if text])
        return decoded

    def _text(self, tokens: list[str], unknown: list[str]) -> str:
        """T5 has no token for signs such as < and ≥. They are put back in order, if the output has as many gaps."""
        gap = self.tokenizer.unk_token
        if tokens[-1:] != [self.tokenizer.eos_token] or tokens.count(gap) not in (0, len(unknown)):
            return ""
        special = set(self.tokenizer.all_special_tokens) - {gap}
        text = self.tokenizer.convert_tokens_to_string([token for token in tokens if token not in special])
        signs = iter(unknown)
        text = re.sub(re.escape(gap), lambda _: next(signs, "").strip(), text)
        return text.strip()
