// Chen et al.'s ranker on the whole of CNN. The size of the trees is our choice.
local cloze = import '../lib/cloze.libsonnet';

cloze.entity_ranker('cnn') + cloze.lambdamart(500, { num_leaves: 31, learning_rate: 0.1 })
