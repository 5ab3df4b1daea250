// JSONPath in Jayway's dialect, which is NiFi's.
{{
const ESCAPES = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const literal = (json) => ({ kind: 'literal', json });
const group = (kind, tests) => (tests.length === 1 ? tests[0] : { kind, tests });
}}

Whole
  = _ [$@] @Steps _
  / _ ![$@] first:(Bracket / Member) rest:Steps _ { return { ...rest, steps: [first, ...rest.steps] }; }

Steps = steps:Step* call:("." @Call)? { return { kind: 'path', steps: steps.flat(), call }; }

Step
  = ".." step:(Bracket / Member) { return [{ kind: 'descend' }, step]; }
  / "."? @Bracket
  / "." !Call @Member

Member "a name"
  = "*" { return { kind: 'all' }; }
  / name:$[^.[\]()=<>!&|, \t\r\n]+ { return { kind: 'names', names: [name] }; }

Call = name:$[a-z]i+ "(" _ args:Operand|.., _ "," _| _ ")" { return { name, args }; }

Bracket = "[" _ @Selector _ "]"

Selector
  = "*" { return { kind: 'all' }; }
  / names:String|1.., _ "," _| { return { kind: 'names', names }; }
  / from:Index? _ ":" _ to:Index? { return { kind: 'slice', from, to }; }
  / indexes:Index|1.., _ "," _| { return { kind: 'indexes', indexes }; }
  / "?" _ "(" _ test:Either _ ")" { return { kind: 'filter', test }; }

Index "an index" = "-"? [0-9]+ { return Number(text()); }

Either = tests:Both|1.., _ "||" _| { return group('either', tests); }
Both = tests:Test|1.., _ "&&" _| { return group('both', tests); }

Test
  = "!" _ test:Test { return { kind: 'not', test }; }
  / "(" _ @Either _ ")"
  / left:Operand rest:(_ @Relation)? { return { ...(rest ?? { kind: 'exists' }), left }; }

Relation
  = "=~" _ "/" pattern:$("\\" . / [^/])* "/" flags:$[idmsuxU]* { return { kind: 'pattern', pattern, flags }; }
  / operator:Operator _ right:Operand { return { kind: 'relation', operator: operator.toLowerCase(), right }; }

Operator "an operator"
  = "===" / "!==" / "==" / "!=" / "<=" / ">=" / "<" / ">"
  / "in"i / "nin"i / "subsetof"i / "anyof"i / "noneof"i / "contains"i / "size"i / "empty"i

Operand = start:[$@] path:Steps { return { ...path, isRelative: start === '@' }; } / json:Literal { return literal(json); }

// As JSON text.
Literal "a value"
  = text:String { return JSON.stringify(text); }
  / $("-"? ("0" / [1-9] [0-9]*) ("." [0-9]+)? ("e"i [+-]? [0-9]+)?)
  / "true" / "false" / "null"
  / "[" _ items:Literal|.., _ "," _| _ "]" { return `[${items}]`; }

String "a name in quotes"
  = pieces:("'" @($[^'\\]+ / Escape)* "'" / '"' @($[^"\\]+ / Escape)* '"') { return pieces.join(''); }

Escape
  = "\\u" code:$[0-9a-f]i|4| { return String.fromCharCode(parseInt(code, 16)); }
  / "\\" letter:. { return ESCAPES[letter] ?? letter; }

_ "space" = [ \t\r\n]*
