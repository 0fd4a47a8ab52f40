// The paper's settings for ROCStories (Story Cloze) with BERT-base, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').story_cloze(dcmn.bert_base)
