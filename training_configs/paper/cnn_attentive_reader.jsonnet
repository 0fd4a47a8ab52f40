// Chen et al.'s reader on the whole of CNN.
local cloze = import '../lib/cloze.libsonnet';

cloze.attentive_reader('cnn') + cloze.glove
