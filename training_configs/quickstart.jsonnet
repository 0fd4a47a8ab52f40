// DCMN+ over frozen FLAN-T5-base, trained on the model-written sample questions.
local dcmn = import 'lib/dcmn.libsonnet';

dcmn.frozen_flan_t5 + dcmn.sample
