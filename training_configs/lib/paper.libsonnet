// The five datasets of the DCMN+ paper, each as a function of the encoder.
// The paper gives K for RACE and COIN, and the better scorer on each. MCTest takes RACE's K, and MCScript COIN's.
local dcmn = import 'dcmn.libsonnet';

local cosine(top_k) = { type: 'cosine', top_k: top_k };

{
  race(encoder)::
    dcmn.paper(encoder, { type: 'bilinear', top_k: 5 }, options=4)
    + dcmn.data('race', 'data/RACE/train', 'data/RACE/dev'),
  mctest(encoder)::
    dcmn.paper(encoder, cosine(5), options=4)
    + dcmn.data('mctest', 'data/MCTest/*.train.tsv', 'data/MCTest/*.dev.tsv'),
  mcscript(encoder)::
    dcmn.paper(encoder, cosine(3), options=2)
    + dcmn.data('mcscript', 'data/MCScript/annotated/train-data.xml', 'data/MCScript/annotated/dev-data.xml'),
  coin(encoder)::
    dcmn.paper(encoder, cosine(3), options=2)
    + dcmn.data('mcscript', 'data/COIN/train-data.xml', 'data/COIN/dev-data.xml'),
  story_cloze(encoder):: dcmn.paper(encoder, null, options=2) + dcmn.story_cloze,
}
