// What a server's URL gets as MODEL. To use a changed copy, give THIS_FILE@URL. docs/served.md has more.
local ready = import '../lib/ready.libsonnet';

ready.scored({
  type: 'served',
  url: 'http://localhost:8080/v1',  // if MODEL has none; it must be on this machine, and is sent no key
  model_name: null,  // needed where the server has several
  instruction: 'Answer with the letter of the best option, and nothing else.',
  at_once: 16,  // requests in flight
  most_words: 6000,  // a longer passage is read in parts
  thinking_tokens: 4096,  // for a model whose thinking cannot be turned off
  timeout: 300,  // seconds for each request
}, temperature=1)
