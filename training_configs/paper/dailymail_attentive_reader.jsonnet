// Chen et al.'s reader on the whole of Daily Mail.
local cloze = import '../lib/cloze.libsonnet';

cloze.attentive_reader('dailymail') + cloze.glove + { model+: { hidden_size: 256 } }
