// Instruction-tuned models that answer with no training. docs/ready.md explains them.
{
  // T5's own answer, in int8 on a CPU and bf16 on a GPU. The lowest `shared_layers` read a passage once.
  t5(model_name, shared_layers=0):: {
    model_name: model_name,
    layout: { type: 'prompt', shared_layers: shared_layers, reread: true },
    frozen: true,
    readout: true,
    low_precision: true,
  },
  chat(model_name):: { type: 'chat', model_name: model_name },

  model(embedder, temperature=1):: {
    dataset_reader: { type: 'multiple_choice' },
    vocabulary: { type: 'empty' },
    model: { type: 'prompted', embedder: embedder, temperature: temperature },
    data_loader: { type: 'questions', batch_size: 16 },
    evaluation: { type: 'per_question' },
  },
  scored(scorer, temperature=1):: self.model(null) + {
    model: { type: 'scored', scorer: scorer, temperature: temperature },
  },
  // What a hub name or a folder gets as MODEL.
  published(model_name, kind):: self.model(self[kind](model_name)),
}
