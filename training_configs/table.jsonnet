// DCMN+ over frozen FLAN-T5-base, on a spreadsheet of your own: see docs/tables.md.
local dcmn = import 'lib/dcmn.libsonnet';

local reader = {
  type: 'multiple_choice_table',
  // columns: { passage: 'context', options: ['answer0', 'answer1', 'answer2'], answer: 'label' },
  // answer_format: 'from_1',
};

dcmn.frozen_flan_t5 + dcmn.held_out(reader, 'questions.xlsx', 100)
