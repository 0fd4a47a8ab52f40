// DCMN+ over fine-tuned MiniLM, on the sample questions. They are too few to make it accurate:
// this is a quick way to try a change end to end.
local dcmn = import 'lib/dcmn.libsonnet';

dcmn.fine_tuned_minilm + dcmn.sample + {
  trainer+: { num_epochs: 4, checkpointer: { keep_most_recent_by_count: 4 } },
}
