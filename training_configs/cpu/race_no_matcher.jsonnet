// cpu/race without its matcher.
(import 'race.jsonnet') + { model+: { matcher: null } }
