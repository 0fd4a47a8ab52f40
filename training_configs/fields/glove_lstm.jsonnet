// DCMN+ with no transformer: GloVe's vectors, read by an LSTM.
(import 'bert.jsonnet') + {
  dataset_reader+: {
    tokenizer: { type: 'letters_digits' },
    token_indexers: { tokens: { type: 'single_id', lowercase_tokens: true } },
  },
  model+: {
    text_field_embedder: {
      token_embedders: { tokens: { embedding_dim: 100, pretrained_file: 'data/glove/glove.6B.100d.txt' } },
    },
    encoder: { type: 'lstm', input_size: 100, hidden_size: 64, bidirectional: true },
    initializer: { regexes: [['seq2seq.*weight_hh', { type: 'orthogonal' }]] },
  },
  trainer+: { optimizer: { type: 'adam', lr: 1e-3 } },
}
