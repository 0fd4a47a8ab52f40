// DCMN+ over fine-tuned MiniLM, on RACE-middle train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.fine_tuned_minilm + dcmn.race('data/RACE/train/middle') + {
  max_train_questions: 18000,
  held_out_questions: 300,
  trainer+: { num_epochs: 1, learning_rate_scheduler+: { warmup_steps: 100 } },
}
