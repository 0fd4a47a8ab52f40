// cpu/race, trained further with the encoder's top layers on four fifths of the Story Cloze validation set.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.over(import '../ready/fast.jsonnet') + dcmn.start_from('runs/cpu/race/model.tar.gz') + dcmn.story_cloze + {
  model+: { embedder+: { train_top_layers: 2, dropout: 0 } },
  // One epoch leaves no best one to pick, so the held-aside fifth still gives a fair figure.
  trainer+: { num_epochs: 1 },
}
