// As race.jsonnet, from an encoder that was not instruction-tuned on RACE. It has not been run on a GPU.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.gpu('microsoft/deberta-v3-large', lr=1e-5) + dcmn.race('data/RACE/train') + {
  held_out_questions: 1000,
  trainer+: { num_epochs: 2 },
}
