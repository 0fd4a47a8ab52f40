// The feature ranker with a weight vector and no parser, on cloze questions made from RACE's passages.
local cloze = import '../lib/cloze.libsonnet';

(import 'entity_ranker.jsonnet') + cloze.race + {
  // So few weights need few questions.
  dataset_reader+: { max_instances: 3000 },
  validation_dataset_reader: { type: 'cnn_dailymail' },
  model+: { features: { dependency: false } },
  data_loader+: { max_instances_in_memory: null },
  trainer+: { num_epochs: 10 },
}
