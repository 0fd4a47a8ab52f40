// Tunes the ready model `accurate` on questions of your own, in any format: see docs/tuning.md.
local dcmn = import '../lib/dcmn.libsonnet';

dcmn.tuned(import '../ready/accurate.jsonnet', top_layers=10) + dcmn.own_questions
