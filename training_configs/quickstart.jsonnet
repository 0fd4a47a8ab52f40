// DCMN+ over the ready model `fast`, trained on the model-written sample questions.
local dcmn = import 'lib/dcmn.libsonnet';

dcmn.over(import 'ready/fast.jsonnet') + dcmn.sample
