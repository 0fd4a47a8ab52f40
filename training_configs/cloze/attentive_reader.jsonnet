// The attentive reader on a sample of CNN questions, which is too small to make it accurate.
local cloze = import '../lib/cloze.libsonnet';

cloze.attentive_reader('cnn') + {
  vocabulary+: { min_count: 2 },
  trainer+: { num_epochs: 6, optimizer: { type: 'adam', lr: 1e-3 } },
}
