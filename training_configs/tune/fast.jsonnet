// Tunes the ready model `fast` on questions of your own, in any format: see docs/tuning.md.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.tuned(import '../ready/fast.jsonnet', top_layers=6) + dcmn.own_questions
