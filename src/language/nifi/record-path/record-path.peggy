// NiFi's RecordPath.
{{
const ESCAPES = { n: '\n', r: '\r', t: '\t' };
}}

Whole = _ @Test _

Test
  = left:Operand rest:(_ @Operator _ @Operand)? {
      return rest ? { kind: 'comparison', left, operator: rest[0], right: rest[1] } : left;
    }

Operator "a comparison" = "<=" / ">=" / "!=" / "=" / "<" / ">"

Operand
  = text:String { return { kind: 'literal', json: JSON.stringify(text) }; }
  / json:Literal { return { kind: 'literal', json }; }
  / start:Call steps:Step* { return { kind: 'path', start, steps }; }
  / first:Dots steps:Step* { return { kind: 'path', start: 'here', steps: [first, ...steps] }; }
  / &"/" steps:Step+ { return { kind: 'path', start: 'root', steps }; }
  / "/" steps:Step* { return { kind: 'path', start: 'root', steps }; }

Literal "a number" = $("-"? ("0" / [1-9] [0-9]*) ("." [0-9]+)?) / @("true" / "false" / "null") ![a-z(]i

Call = name:FunctionName _ "(" _ args:Test|.., _ "," _| _ ")" { return { name, args, offset: offset() }; }

FunctionName "a function" = $([a-z]i [a-z0-9]i*)

Dots = ".." { return { kind: 'parent' }; } / "." { return { kind: 'self' }; }

Step
  = "//" name:("*" { return null; } / Name) { return { kind: 'descendants', name }; }
  / "/" @(Dots / All / name:Name { return { kind: 'child', name }; })
  / "[" _ @Selector _ "]"

All = "*" { return { kind: 'all' }; }

Name "a field's name" = String / $([^/[\]()*,=!<>'" \t\r\n.] [^/[\]()*,=!<>'" \t\r\n]*)

Selector
  = All
  / ranges:Range|1.., _ "," _| &(_ "]") { return { kind: 'ranges', ranges }; }
  / names:String|1.., _ "," _| &(_ "]") { return { kind: 'keys', names }; }
  / test:Test { return { kind: 'filter', test }; }

Range = from:Index to:(_ ".." _ @Index)? { return [from, to ?? from]; }

Index "an index" = "-"? [0-9]+ { return Number(text()); }

String "text in quotes"
  = pieces:("'" @($[^'\\]+ / Escape)* "'" / '"' @($[^"\\]+ / Escape)* '"') { return pieces.join(''); }

Escape
  = "\\" @['"\\]
  / "\\" letter:[nrt] { return ESCAPES[letter]; }
  / "\\"

_ "space" = [ \t\r\n]*
