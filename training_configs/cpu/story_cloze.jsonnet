// cpu/race, trained further on four fifths of the Story Cloze validation set.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.frozen_flan_t5 + dcmn.start_from('runs/cpu/race/model.tar.gz') + dcmn.story_cloze + {
  // One epoch leaves no best one to pick, so the held-aside fifth still gives a fair figure.
  trainer+: { num_epochs: 1 },
}
