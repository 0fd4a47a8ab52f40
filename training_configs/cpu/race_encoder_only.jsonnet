// DCMN+ over FLAN-T5-base's frozen encoder alone, so that the head must find the answer by itself.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.frozen_flan_t5 + dcmn.race('data/RACE/train') + {
  max_train_questions: 800,
}
