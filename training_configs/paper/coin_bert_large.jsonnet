// The paper's settings for COIN 2019 Task 1 (MCScript 2.0) with BERT-large, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').coin(dcmn.bert_large)
