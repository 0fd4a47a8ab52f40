// `tune/fast`, on a spreadsheet whose columns you may name: see docs/tables.md.
local reader = {
  type: 'multiple_choice_table',
  // columns: { passage: 'context', options: ['answer0', 'answer1', 'answer2'], answer: 'label' },
  // answer_format: 'from_1',
};

(import 'tune/fast.jsonnet') + { dataset_reader: reader }
