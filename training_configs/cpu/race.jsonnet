// DCMN+ over frozen FLAN-T5-base, on part of RACE train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.frozen_flan_t5 + dcmn.race('data/RACE/train') + {
  max_train_questions: 800,
  held_out_questions: 100,
}
