// Chen, Bolton and Manning's two systems for CNN/Daily Mail. docs/cloze.md explains every key.

local base(corpus) = {
  dataset_reader: { type: 'cnn_dailymail' },
  train_data_path: 'data/%s/questions/training' % corpus,
  validation_data_path: 'data/%s/questions/validation' % corpus,
  // Streams, shuffling this many questions at a time.
  data_loader: { type: 'questions', batch_size: 32, shuffle: true, max_instances_in_memory: 3200 },
  validation_data_loader: self.data_loader { shuffle: false },
  trainer: {
    validation_metric: '+accuracy',
    checkpointer: { keep_most_recent_by_count: 1 },
    callbacks: [{ type: 'calibrate' }],
    run_confidence_checks: false,
  },
  evaluation: { type: 'per_question' },
};

{
  entity_ranker(corpus):: base(corpus) {
    vocabulary: { type: 'empty' },
    model: { type: 'entity_ranker', features: { dependency: true }, ranker: { type: 'linear' } },
    trainer+: { optimizer: { type: 'adam', lr: 0.05 } },
  },

  // Add this to a ranker. The trees are grown at the end of the one epoch.
  lambdamart(trees, settings):: {
    model+: { ranker: { type: 'lambdamart', trees: trees, settings: settings } },
    trainer+: { num_epochs: 1 },
  },

  attentive_reader(corpus):: base(corpus) {
    vocabulary: { type: 'cloze_words', max_vocab_size: 50000 },
    datasets_for_vocab_creation: ['train'],
    model: { type: 'attentive_reader', embedding_dim: 100, hidden_size: 128, dropout: 0.2, renumber_entities: true },
    data_loader+: { sort_by_length: true },
    validation_data_loader+: { sort_by_length: false },
    trainer+: { num_epochs: 30, optimizer: { type: 'sgd', lr: 0.1 }, grad_norm: 10 },
  },
  // Add this to either model for the questions that `python -m benchmarks.papers.race_cloze data/race_cloze` writes.
  race:: { train_data_path: 'data/race_cloze/train.txt', validation_data_path: 'data/race_cloze/held_out.txt' },
  glove:: { model+: { pretrained_file: 'data/glove/glove.6B.100d.txt' } },
}
