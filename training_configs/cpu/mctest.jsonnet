// cpu/race, trained further on part of MC160 and MC500 train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.over(import '../ready/fast.jsonnet')
+ dcmn.start_from('runs/cpu/race/model.tar.gz')
+ dcmn.held_out('mctest', 'data/MCTest/*.train.tsv', 400)
+ { max_train_questions: 500 }
