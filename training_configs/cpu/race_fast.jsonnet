// DCMN+ over fine-tuned MiniLM, on RACE-middle train.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.fine_tuned_minilm + dcmn.race('data/RACE/train/middle') + {
  max_train_questions: 18000,
  held_out_questions: 300,
  // Steps of 16 questions, taken in halves to save memory.
  data_loader+: { batch_size: 8 },
  trainer+: { num_epochs: 1, num_gradient_accumulation_steps: 2, learning_rate_scheduler+: { warmup_steps: 100 } },
}
