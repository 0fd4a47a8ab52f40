// The paper's settings for MCTest (MC160 and MC500 together) with XLNet-large, in the per_option layout.
local dcmn = import '../lib/dcmn.libsonnet';

(import '../lib/paper.libsonnet').mctest(dcmn.xlnet_large)
