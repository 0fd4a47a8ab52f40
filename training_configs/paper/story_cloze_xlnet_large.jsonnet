// The paper's settings for ROCStories (Story Cloze) with XLNet-large, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').story_cloze(dcmn.xlnet_large)
