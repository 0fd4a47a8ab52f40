// A head over frozen `fast`, for heads.py, which registers this embedder.
local dcmn = import '../../training_configs/lib/dcmn.libsonnet';

dcmn.over(import '../../training_configs/ready/fast.jsonnet') + dcmn.own_questions + {
  model+: { embedder+: { type: 'remembering' } },
}
