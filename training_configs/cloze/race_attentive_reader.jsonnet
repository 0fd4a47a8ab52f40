// The attentive reader at half the paper's width, on cloze questions made from RACE's passages.
local cloze = import '../lib/cloze.libsonnet';

cloze.attentive_reader('cnn') + cloze.race + {
  vocabulary+: { max_vocab_size: 10000 },
  model+: { embedding_dim: 50, hidden_size: 64, max_entities: 200 },
  // The schedule needs the number of steps, which a stream does not give.
  data_loader+: { batch_size: 64, max_instances_in_memory: null },
  trainer+: {
    num_epochs: 6,
    optimizer: { type: 'fused_adamw', lr: 5e-3 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 50 },
  },
}
