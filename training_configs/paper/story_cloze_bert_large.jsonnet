// The paper's settings for ROCStories (Story Cloze) with BERT-large, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').story_cloze(dcmn.bert_large)
