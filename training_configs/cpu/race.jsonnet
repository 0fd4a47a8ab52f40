// DCMN+ over the ready model `fast`, on part of RACE train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.over(import '../ready/fast.jsonnet') + dcmn.race('data/RACE/train') + {
  max_train_questions: 800,
}
