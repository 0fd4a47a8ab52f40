// Tunes a chat model on questions of your own, in any format: see docs/tuning.md. It wants a GPU.
local dcmn = import '../lib/dcmn.libsonnet';
local ready = import '../lib/ready.libsonnet';

dcmn.tuned(ready.model(ready.chat('HuggingFaceTB/SmolLM2-1.7B-Instruct'))) + dcmn.own_questions + {
  model+: { embedder+: { gradient_checkpointing: true } },
}
