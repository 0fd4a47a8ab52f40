// The feature ranker with a weight vector, sized for a sample of CNN questions.
local cloze = import '../lib/cloze.libsonnet';

cloze.entity_ranker('cnn') + {
  trainer+: { num_epochs: 20, learning_rate_scheduler: { type: 'exponential', gamma: 0.85 }, validation_metric: '-loss' },
}
