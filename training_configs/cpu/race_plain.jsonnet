// The baseline for race.jsonnet: the same encoder and questions, and a linear head.
local dcmn = import '../lib/dcmn.libsonnet';

(import 'race.jsonnet') + dcmn.plain
