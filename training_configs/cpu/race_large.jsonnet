// DCMN+ over the ready model `accurate`, on part of RACE train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.over(import '../ready/accurate.jsonnet') + dcmn.race('data/RACE/train') + {
  max_train_questions: 400,
  held_out_questions: 200,
}
