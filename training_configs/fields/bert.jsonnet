// DCMN+ in AllenNLP's own words: the reader tokenises, and the model takes a text_field_embedder.
local dcmn = import '../lib/dcmn.libsonnet';

local bert = { type: 'pretrained_transformer', model_name: 'google-bert/bert-base-uncased' };

dcmn.sample + {
  dataset_reader: { type: 'multiple_choice', tokenizer: bert, token_indexers: { tokens: bert } },
  model: {
    type: 'dcmn',
    text_field_embedder: { token_embedders: { tokens: bert } },
    matcher: { type: 'bidirectional' },
  },
  // Here a batch counts passages, each with all its questions.
  data_loader: { batch_sampler: { type: 'bucket', batch_size: 2 } },
  trainer: { num_epochs: 3, optimizer: { type: 'huggingface_adamw', lr: 2e-5 }, validation_metric: '+accuracy' },
}
