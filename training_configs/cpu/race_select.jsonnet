// cpu/race_shared, with the upper half of the encoder reading only each question's best sentences.
// Fewer sentences are faster and less accurate; docs/speed.md has the trade.
(import 'race_shared.jsonnet') + {
  model+: { embedder+: { layout+: { kept_sentences: 6 } } },
}
