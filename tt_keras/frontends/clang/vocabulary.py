"""The fixed vocabulary of section 6.1: 60 kinds of node, 23 types, 256 bytes and 64 slots.

The paper gives the counts and not the lists, so the lists are ours.
"""

from tt_keras.frontends.tree_sitter.grammar import Form, Grammar
from tt_keras.trees import Vocabulary

SLOTS = tuple(f"VAR{number}" for number in range(64))
TYPES = tuple(
    """void bool char wchar_t short int long float double signed unsigned size_t ssize_t int64_t
    FILE va_list struct union enum class const volatile static""".split()
)

# A kind can have several forms. A node that fits none keeps all its tokens, under `OTHER`.
_TEMPLATES = {
    "FUNCTION_DECL": ["$*"],
    "PARM_DECL": ["$*"],
    "VAR_DECL": ["$*"],
    "FIELD_DECL": ["$*"],
    "STRUCT_DECL": ["$*"],
    "TYPEDEF_DECL": ["typedef $*"],
    "TYPE_REF": ["$*"],
    "COMPOUND_STMT": ["{ $* }"],
    "DECL_STMT": ["$*;"],
    "EXPR_STMT": ["$*;"],
    "IF_STMT": ["if ($) $", "if ($) $ else $"],
    "WHILE_STMT": ["while ($) $"],
    "DO_STMT": ["do $ while ($);"],
    "FOR_STMT": ["for ($*) $"],
    "CXX_FOR_RANGE_STMT": ["for ($*) $"],
    "SWITCH_STMT": ["switch ($) $"],
    "CASE_STMT": ["case $: $"],
    "DEFAULT_STMT": ["default: $"],
    "LABEL_STMT": ["$: $"],
    "GOTO_STMT": ["goto $;"],
    "BREAK_STMT": ["break;"],
    "CONTINUE_STMT": ["continue;"],
    "RETURN_STMT": ["return $*;"],
    "NULL_STMT": [";"],
    "CXX_TRY_STMT": ["try $*"],
    "CXX_CATCH_STMT": ["catch ($*) $"],
    "CXX_THROW_EXPR": ["throw $*"],
    "CALL_EXPR": ["$($*,)"],
    "ARRAY_SUBSCRIPT_EXPR": ["$[$]"],
    "MEMBER_REF_EXPR": ["$*"],
    "DECL_REF_EXPR": ["$*"],
    "BINARY_OPERATOR": ["$ $ $"],
    "COMPOUND_ASSIGNMENT_OPERATOR": ["$ $ $"],
    "UNARY_OPERATOR": ["$$"],
    "CONDITIONAL_OPERATOR": ["$ ? $ : $"],
    "PAREN_EXPR": ["($)"],
    "INIT_LIST_EXPR": ["{$*,}"],
    "COMPOUND_LITERAL_EXPR": ["($*)$"],
    "CSTYLE_CAST_EXPR": ["($*)$"],
    "CXX_FUNCTIONAL_CAST_EXPR": ["$($)"],
    "CXX_STATIC_CAST_EXPR": ["static_cast<$*>($)"],
    "CXX_DYNAMIC_CAST_EXPR": ["dynamic_cast<$*>($)"],
    "CXX_REINTERPRET_CAST_EXPR": ["reinterpret_cast<$*>($)"],
    "CXX_CONST_CAST_EXPR": ["const_cast<$*>($)"],
    "CXX_UNARY_EXPR": ["sizeof $*"],
    "CXX_NEW_EXPR": ["new $*"],
    "CXX_DELETE_EXPR": ["delete $*"],
    "CXX_THIS_EXPR": ["this"],
    "CXX_NULL_PTR_LITERAL_EXPR": ["nullptr"],
    "LAMBDA_EXPR": ["$*"],
    "MACRO_INSTANTIATION": ["$*"],
    "DIRECTIVE": ["$*"],
    "OTHER": ["$*"],
}
GRAMMAR = Grammar(
    [Form(kind, kind, template) for kind, forms in _TEMPLATES.items() for template in forms],
    atoms=set(),
    inlined={},
    tight=set(),
)
# Each of these is one token, spelled in its children.
SPELLED = (
    "INTEGER_LITERAL",
    "FLOATING_LITERAL",
    "CHARACTER_LITERAL",
    "STRING_LITERAL",
    "OPERATOR",
    "KEYWORD",
    "IDENTIFIER",
)
KINDS = (*_TEMPLATES, *SPELLED)


def build() -> Vocabulary:
    """Returns the 403 tokens, with the four that every `Vocabulary` reserves."""
    return Vocabulary([*TYPES, *SLOTS], KINDS)
