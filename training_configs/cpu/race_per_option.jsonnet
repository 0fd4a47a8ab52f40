// For studying the passage-question pair, which here differs for each option. Sized for `allennlp ablate`.
(import 'race_fast.jsonnet') + {
  max_train_questions: 600,
  held_out_questions: 50,
  model+: { embedder+: { layout: 'per_option' } },
  data_loader+: { batch_size: 2, split_passages: true },
  trainer+: { num_gradient_accumulation_steps: 4, learning_rate_scheduler+: { warmup_steps: 8 } },
}
