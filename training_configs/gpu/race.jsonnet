// Our best guess at the most accurate RACE model for an hour on one 80 GB GPU. It has not been run on one.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.gpu('google/flan-t5-xl', lr=5e-5) + dcmn.race('data/RACE/train') + {
  held_out_questions: 1000,
  // Training then starts from the model's own answers.
  model+: { embedder+: { readout: true } },
  trainer+: { num_epochs: 1 },
}
