// The model `fast`: FLAN-T5-base with no training. To use a changed copy, give its path as MODEL.
local ready = import '../lib/ready.libsonnet';

ready.model(ready.t5('google/flan-t5-base', shared_layers=6), temperature=1.25)
