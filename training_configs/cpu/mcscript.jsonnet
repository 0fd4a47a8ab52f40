// cpu/race, trained further on part of MCScript train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.over(import '../ready/fast.jsonnet')
+ dcmn.start_from('runs/cpu/race/model.tar.gz')
+ dcmn.held_out('mcscript', 'data/MCScript/annotated/train-data.xml', 400)
+ { max_train_questions: 1390 }
