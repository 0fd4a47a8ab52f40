// DCMN+ over fine-tuned MiniLM, on RACE-middle train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.fine_tuned_minilm + dcmn.race('data/RACE/train/middle') + {
  held_out_questions: 500,
  trainer+: { num_epochs: 2, learning_rate_scheduler+: { warmup_steps: 150 } },
}
