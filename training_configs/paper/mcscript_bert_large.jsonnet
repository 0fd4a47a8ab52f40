// The paper's settings for SemEval-2018 Task 11 (MCScript) with BERT-large, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').mcscript(dcmn.bert_large)
