/**
 * OpenCL C 1.0 to 3.0, as an extension of tree-sitter-c.
 */

const C = require('tree-sitter-c/grammar');

const ELEMENTS = [
  'char', 'uchar', 'short', 'ushort', 'int', 'uint', 'long', 'ulong', 'half', 'float', 'double',
];
const WIDTHS = [2, 3, 4, 8, 16];
const IMAGES = [
  '1d', '1d_array', '1d_buffer', '2d', '2d_array', '2d_depth', '2d_array_depth', '2d_msaa',
  '2d_array_msaa', '2d_msaa_depth', '2d_array_msaa_depth', '3d',
];
const ATOMICS = [
  'int', 'uint', 'long', 'ulong', 'half', 'float', 'double', 'flag', 'size_t', 'intptr_t',
  'uintptr_t', 'ptrdiff_t',
];
const OTHER_TYPES = [
  'bool', 'char', 'uchar', 'ushort', 'int', 'uint', 'ulong', 'half', 'float', 'double', 'void',
  'size_t', 'ptrdiff_t', 'intptr_t', 'uintptr_t', 'sampler_t', 'event_t', 'queue_t', 'ndrange_t',
  'clk_event_t', 'reserve_id_t', 'cl_mem_fence_flags',
];

/** Each keyword with and without its two leading underscores. */
const spellings = (...words) => choice(...words.flatMap((word) => [word, `__${word}`]));

module.exports = grammar(C, {
  name: 'opencl',

  conflicts: ($, original) => [
    ...original,
    [$.type_specifier, $.vector_literal],
    [$._declarator, $._declaration_declarator],
  ],

  rules: {
    // Declarations

    _declaration_modifiers: ($, original) => choice(original, $.kernel_specifier),

    kernel_specifier: () => spellings('kernel'),

    storage_class_specifier: (_, original) => choice(original, '__block'),

    type_qualifier: ($, original) => choice(original, $.address_space, $.access_qualifier, 'pipe'),

    address_space: () => spellings('global', 'local', 'constant', 'private', 'generic'),

    access_qualifier: () => spellings('read_only', 'write_only', 'read_write'),

    type_specifier: ($, original) => choice(original, $.vector_type),

    primitive_type: () => token(choice(
      ...OTHER_TYPES,
      ...IMAGES.map((shape) => `image${shape}_t`),
      ...ATOMICS.map((value) => `atomic_${value}`),
    )),

    // A rule added here comes after `identifier`, and would lose to it without the precedence.
    vector_type: () => token(prec(1, choice(
      ...ELEMENTS.flatMap((element) => WIDTHS.map((width) => `${element}${width}`)),
    ))),

    // Attributes, in the places where tree-sitter-c has none

    declaration: ($) => seq(
      $._declaration_specifiers,
      commaSep1(field('declarator', choice(
        seq($._declaration_declarator, optional($._trailing_attributes)),
        $.init_declarator,
      ))),
      ';',
    ),

    init_declarator: ($) => seq(
      field('declarator', $._declarator),
      optional($._trailing_attributes),
      '=',
      field('value', choice($.initializer_list, $.expression)),
    ),

    _trailing_attributes: ($) => repeat1($.attribute_specifier),

    _type_definition_type: ($) => seq(
      repeat(choice($.type_qualifier, $.attribute_specifier)),
      field('type', $.type_specifier),
      repeat(choice($.type_qualifier, $.attribute_specifier)),
    ),

    attributed_statement: ($, original) => choice(
      original,
      seq($.attribute_specifier, choice($.for_statement, $.while_statement, $.do_statement)),
    ),

    // Blocks

    _declarator: ($, original) => choice(original, $.block_declarator),

    _type_declarator: ($, original) => choice(
      original,
      alias($.block_type_declarator, $.block_declarator),
    ),

    block_declarator: ($) => blockOf($, $._declarator),

    block_type_declarator: ($) => blockOf($, $._type_declarator),

    block_literal: ($) => seq(
      '^',
      optional(field('type', $.type_specifier)),
      optional(field('parameters', $.parameter_list)),
      field('body', $.compound_statement),
    ),

    // Expressions

    _expression_not_binary: ($, original) => choice(original, $.vector_literal, $.block_literal),

    // It outranks its other reading, the cast of a comma expression.
    vector_literal: ($) => prec.dynamic(2, seq(
      '(',
      field('type', $.vector_type),
      ')',
      field('arguments', $.argument_list),
    )),

    sizeof_expression: ($, original) => choice(
      original,
      seq('vec_step', '(', choice(field('type', $.type_descriptor), field('value', $.expression)), ')'),
    ),

    // Any preprocessing number, which takes in the `h` of a half. A sign is an operator.
    number_literal: () => /\.?\d([eEpP][-+]|[\w.])*/,
  },
});

function blockOf($, declarator) {
  return prec.right(seq('^', repeat($.type_qualifier), field('declarator', declarator)));
}

function commaSep1(rule) {
  return seq(rule, repeat(seq(',', rule)));
}
