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
    // A fine-tuned encoder grows too sure of itself, which raises its loss, while it is still improving.
    validation_metric: '+accuracy',
    checkpointer: { keep_most_recent_by_count: 1 },
    callbacks: [{ type: 'calibrate' }],
    // The check looks for batch normalisation, which we lack, and would encode a batch to do so.
    run_confidence_checks: false,
  },
  evaluation: { type: 'per_question' },
  // The tokenizer and the encoder's settings, so that the archive loads offline.
  include_in_archive: ['encoder'],
};

// Up from nearly zero over a tenth of the steps, then down again, as for BERT.
local warm_up_a_tenth = { type: 'slanted_triangular', cut_frac: 0.1, ratio: 10000 };

{
  // Only the head is trained, over FLAN-T5's encoder without its decoder.
  frozen_flan_t5: base {
    model+: {
      embedder: { model_name: 'google/flan-t5-base', layout: 'prompt', frozen: true },
      dropout: 0.1,
    },
    trainer+: {
      num_epochs: 3,
      // The large matching weights would soon memorise a few hundred questions, so they learn slowly.
      optimizer+: { lr: 1e-4, parameter_groups: [[['^linear_head\\.'], { lr: 1.5e-3 }]] },
      // On a few hundred questions, which epoch has the best accuracy is mostly chance.
      validation_metric: '-loss',
    },
  },

  // DCMN+ learns a correction to a ready model's scores, and so starts at that model's accuracy.
  // The untrained model is epoch zero, and stays the best unless another has a lower loss.
  over(ready):: self.frozen_flan_t5 + self.with_gain + { model+: { embedder: ready.model.embedder } },

  // Add this to any recipe, to end training with the held-out figures and keep them for the model card.
  with_gain:: { trainer+: { callbacks+: [{ type: 'gain' }] }, include_in_archive+: ['gain.json'] },

  // As `over`, and low-rank adapters train too: in T5's `top_layers`, or in all of a chat model's.
  tuned(ready, top_layers=null):: self.over(ready) {
    local for_t5 = { train_top_layers: top_layers, bf16: 'auto', dropout: 0.0 },
    model+: { embedder+: { lora: { rank: 16 } } + (if top_layers == null then {} else for_t5) },
    // Steps of 8 questions, taken in halves to save memory.
    data_loader+: { batch_size: 4 },
    trainer+: {
      num_gradient_accumulation_steps: 2,
      num_epochs: 'auto',
      // Adapters grow too sure of themselves while they are still improving.
      validation_metric: '-calibrated_loss',
      callbacks+: [{ type: 'last_epoch_if_few' }],
      // The head learns slowly, since a quick one only adds noise to what the adapters learn.
      optimizer+: { parameter_groups: [[['\\.lora_'], { lr: 1.5e-3 }]] },
      checkpointer+: { save_every_num_seconds: 300 },
    },
  },

  // A small encoder, fine-tuned, that reads a passage once for all its questions.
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

  // The paper's model and settings, with its authors' layout. `selector` may be null.
  paper(encoder, selector, options):: base {
    model: {
      type: 'dcmn',
      embedder: {
        model_name: encoder.model_name,
        layout: 'per_option',
        max_length: 512,
        dropout: 0.1,
        // Lets one GPU hold the batch that the paper spread over eight.
        gradient_checkpointing: true,
      },
      sentence_selector: selector,
      reencode_selection: true,
      option_interaction: { type: 'concatenated', num_options: options },
      matcher: { type: 'bidirectional' },
      dropout: 0.1,
    },
    data_loader+: { batch_size: encoder.batch_size, split_passages: true },
    trainer+: {
      num_epochs: 10,
      // BERT's Adam.
      optimizer+: {
        lr: 2e-5,
        eps: 1e-6,
        correct_bias: false,
        parameter_groups: [[['bias$', '(?i)norm\\.weight$'], { weight_decay: 0 }]],
      },
      learning_rate_scheduler: warm_up_a_tenth,
    },
  },
  bert_base:: { model_name: 'google-bert/bert-base-uncased', batch_size: 16 },
  bert_large:: { model_name: 'google-bert/bert-large-uncased', batch_size: 8 },
  xlnet_large:: { model_name: 'xlnet/xlnet-large-cased', batch_size: 8 },

  // A large encoder, fine-tuned whole in bf16, that reads each question once.
  gpu(model_name, lr):: base {
    model+: {
      embedder: { model_name: model_name, layout: 'prompt', bf16: true, gradient_checkpointing: true },
      dropout: 0.1,
    },
    data_loader+: { batch_size: 32, split_passages: true },
    trainer+: {
      optimizer+: { lr: 3e-4, parameter_groups: [[['^embedder\\.'], { lr: lr }]] },
      learning_rate_scheduler: warm_up_a_tenth,
    },
  },

  // Add this to any recipe, to begin with the weights of a model that has the same encoder.
  start_from(archive):: { model+: { start_from: archive } },

  // Add one of these to a recipe to give it data. `held_out` validates on part of the training data.
  sample: {
    train_data_path: root + 'fixtures/sample/train.jsonl',
    validation_data_path: root + 'fixtures/sample/validation.jsonl',
  },
  data(reader, train, validation):: {
    dataset_reader: if std.isString(reader) then { type: reader } else reader,
    train_data_path: train,
    validation_data_path: validation,
  },
  held_out(reader, path, questions):: self.data(reader, path, path) {
    type: 'hold_out',
    held_out_questions: questions,
  },
  own_questions:: self.held_out('auto', 'questions.xlsx', 500),
  race(path):: self.held_out('race', path, 400),
  // There is no labelled training split, so a fifth of the validation set is held aside.
  story_cloze:: self.held_out('story_cloze', 'data/StoryCloze/cloze_test_val__spring2016 - cloze_test_ALL_val.csv', 375),

  // Add this to a config for the paper's baseline: the same encoder and a linear head.
  plain: {
    model: { type: 'plain_multiple_choice' } + {
      [key]: model[key]
      for key in ['embedder', 'text_field_embedder', 'encoder', 'initializer', 'dropout', 'start_from']
      if key in model
    },
    local model = super.model,
  },
}
