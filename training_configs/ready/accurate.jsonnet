// The model `accurate`: FLAN-T5-large with no training. To use a changed copy, give its path as MODEL.
local ready = import '../lib/ready.libsonnet';

ready.model(ready.t5('google/flan-t5-large', shared_layers=14), temperature=1.25)
