// The paper's settings for RACE with BERT-large, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').race(dcmn.bert_large)
