// DCMN+ over the ready model `fast`, on a spreadsheet of your own: see docs/tables.md.
local dcmn = import 'lib/dcmn.libsonnet';

local reader = {
  type: 'multiple_choice_table',
  // columns: { passage: 'context', options: ['answer0', 'answer1', 'answer2'], answer: 'label' },
  // answer_format: 'from_1',
};

// A fifth of the questions are held out, up to this many.
dcmn.over(import 'ready/fast.jsonnet') + dcmn.held_out(reader, 'questions.xlsx', 1000)
