// One `${…}` of NiFi's expression language.
{{
const ESCAPES = { n: '\n', r: '\r', t: '\t' };
}}

Chain
  = "${" _ subject:Subject _ calls:(":" _ @Call _)* "}" { return { kind: 'chain', subject, calls, offset: offset() }; }

Subject = Chain / String / Call / Name

Name "an attribute's name"
  = [^0-9$#{}()[\],:;/*'" \t\r\n] [^${}()[\],:;/*'" \t\r\n]* { return { kind: 'name', text: text(), offset: offset() }; }

Call
  = name:FunctionName _ "(" _ args:Argument|.., _ "," _| _ ")" { return { kind: 'call', name, args, offset: offset() }; }

FunctionName "a function" = $([a-z]i [a-z0-9]i*)

Argument = Chain / String / value:Literal { return { kind: 'literal', value, offset: offset() }; }

Literal "a number, true, false or null"
  = [+-]? ([0-9]+ "." [0-9]* Exponent? / "." [0-9]+ Exponent? / [0-9]+ Exponent) { return Number(text()); }
  / [+-]? [0-9]+ {
      const value = BigInt(text());
      return BigInt.asIntN(64, value) === value ? value : error('the number does not fit in 64 bits');
    }
  / "true" { return true; }
  / "false" { return false; }
  / "null" { return null; }

Exponent = "e"i [+-]? [0-9]+

String "text in quotes"
  = pieces:("'" @($[^'\\]+ / Escape)* "'" / '"' @($[^"\\]+ / Escape)* '"') {
      return { kind: 'string', text: pieces.join(''), offset: offset() };
    }

Escape
  = "\\" @['"\\]
  / "\\" letter:[nrt] { return ESCAPES[letter]; }
  / "\\"

_ "space" = ([ \t\r\n]+ / "#" !"{" [^\r\n]*)*
