; Where two patterns capture one node, the later one holds.

(identifier) @variable
((identifier) @constant (#match? @constant "^[A-Z][A-Z0-9_]+$"))
((identifier) @constant.builtin (#match? @constant.builtin "^(CLK_|memory_order_|memory_scope_)"))
(field_identifier) @property
(statement_identifier) @label

(type_identifier) @type
[(primitive_type) (sized_type_specifier) (vector_type)] @type.builtin

(function_declarator declarator: (identifier) @function)
(call_expression function: (identifier) @function.call)
(preproc_function_def name: (identifier) @function.macro)

[(kernel_specifier) (storage_class_specifier) (type_qualifier)] @keyword.modifier
["enum" "struct" "typedef" "union"] @keyword.type
["sizeof" "vec_step"] @keyword.operator
["if" "else" "switch" "case" "default"] @keyword.conditional
["for" "while" "do" "break" "continue"] @keyword.repeat
["return" "goto"] @keyword.return
["#define" "#include" "#if" "#ifdef" "#ifndef" "#elif" "#else" "#endif" (preproc_directive)] @keyword.directive
"__attribute__" @attribute

(number_literal) @number
(char_literal) @character
[(string_literal) (system_lib_string)] @string
(escape_sequence) @string.escape
[(true) (false)] @boolean
(null) @constant.builtin
(comment) @comment

(_ operator: _ @operator)
["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," ";"] @punctuation.delimiter
