// The paper's settings for RACE with BERT-base, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').race(dcmn.bert_base)
