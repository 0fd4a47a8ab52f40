// Recipes that the shipped configs build on. docs/configs.md explains every key.

// The folder that holds training_configs/, so that the sample is found from any directory.
local own_path = 'training_configs/lib/dcmn.libsonnet';
local root = if std.endsWith(std.thisFile, own_path) then std.strReplace(std.thisFile, own_path, '') else '';

local base = {
  dataset_reader: { type: 'multiple_choice' },
  vocabulary: { type: 'empty' },
  model: {
    type: 'dcmn',
    sentence_selector: { type: 'cosine', top_k: 5 },
    option_interaction: { type: 'order_free' },
    matcher: { type: 'bidirectional' },
    hidden_size: 128,
    add_linear_head: true,
    add_selection_score: true,
  },
  data_loader: { type: 'questions', batch_size: 16, shuffle: true },
  validation_data_loader: { type: 'questions', batch_size: 16 },
  trainer: {
    optimizer: { type: 'fused_adamw' },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 5 },
    grad_norm: 1.0,
    validation_metric: '+accuracy',
    checkpointer: { keep_most_recent_by_count: 1 },
    // The check looks for batch normalisation, which we lack, and would encode a batch to do so.
    run_confidence_checks: false,
  },
  evaluation: { type: 'per_question' },
  // The tokenizer and the encoder's settings, so that the archive loads offline.
  include_in_archive: ['encoder'],
};

{
  // Accurate: only the head is trained, over an instruction-tuned encoder that reads each question once.
  frozen_flan_t5: base {
    model+: {
      embedder: { model_name: 'google/flan-t5-base', layout: 'prompt', frozen: true },
      dropout: 0.1,
    },
    trainer+: {
      num_epochs: 3,
      // The large matching weights would soon memorise a few hundred questions, so they learn slowly.
      optimizer+: { lr: 1e-4, parameter_groups: [[['^linear_head\\.'], { lr: 1.5e-3 }]] },
      // Steadier than accuracy on so few questions.
      validation_metric: '-loss',
    },
  },

  // Fast: a small encoder, fine-tuned, that reads a passage once for all its questions.
  fine_tuned_minilm: base {
    model+: {
      embedder: {
        model_name: 'sentence-transformers/all-MiniLM-L6-v2',
        layout: 'per_passage',
        mark_overlap: true,
        // On a CPU both would cost much time.
        dropout: 0.0,
        train_word_embeddings: false,
      },
    },
    trainer+: {
      optimizer+: { lr: 1e-3, parameter_groups: [[['^embedder\\.encoder\\.'], { lr: 1e-4 }]] },
    },
  },

  // Add one of these two to a recipe to give it data.
  sample: {
    train_data_path: root + 'fixtures/sample/train.jsonl',
    validation_data_path: root + 'fixtures/sample/validation.jsonl',
  },
  race(path):: {
    type: 'hold_out',
    dataset_reader: { type: 'race' },
    train_data_path: path,
    validation_data_path: path,
  },

  // Add this to a config for the paper's baseline: the same encoder and a linear head.
  plain: {
    model: { type: 'plain_multiple_choice' } + {
      [key]: model[key]
      for key in ['embedder', 'dropout']
      if key in model
    },
    local model = super.model,
  },
}
