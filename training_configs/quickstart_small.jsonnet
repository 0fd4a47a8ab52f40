// DCMN+ over fine-tuned MiniLM, on the sample questions. They are too few to make it accurate:
// this is a quick way to try a change end to end.
local dcmn = import 'lib/dcmn.libsonnet';

dcmn.fine_tuned_minilm + dcmn.sample + {
  // To save time the backward pass stops half-way down, so it cannot reach marks on the input.
  model+: { embedder+: { mark_overlap: false } },
  trainer+: {
    num_epochs: 4,
    validation_metric: '-loss',
    no_grad: ['^embedder\\.encoder\\.transformer\\.(embeddings|encoder\\.layer\\.[0-2])\\.'],
    checkpointer: { keep_most_recent_by_count: 4 },
  },
}
