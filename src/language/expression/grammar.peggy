// Reads operands and operators as a flat list, so that only brackets recurse. parse.ts applies the precedence.
// Each `options.…` is a method of its TreeBuilder.

Start = _ @Expression

Expression = first:Operand rest:(@Operator _ @Operand)* { return options.sequence(first, rest); }

Operand = prefixes:(@Prefix _)* operand:(Primary / MissingValue) _ { return options.prefixed(prefixes, operand); }

Primary = Variable / Number / String / Dollar / Word / Group / Placeholder / QuotedName / Routine

Operator
  = ("==" / "&&") { options.slip(offset()); }
  / ("||" / "<=" / ">=" / "<>" / "!=" / "^=" / [-+*/%<>=] / ("AND"i / "OR"i) !NamePart)
    { return { name: text().toUpperCase(), offset: offset() }; }

Prefix = ([-+] / "NOT"i !NamePart) { return { name: text().toUpperCase(), offset: offset() }; }

MissingValue = "" { options.unexpected(offset(), 'a value'); }

Group = Open @Expression Close
Arguments = Open @("*" _ &")" { return ['*']; } / &")" { return []; } / Expression|1.., "," _|) Close
Open = "(" _ { options.open(offset()); }
Close = ")" { options.close(); } / "" { options.unexpected(offset(), 'an operator, a comma or ")"'); }

Number = ([0-9]+ ("." [0-9]*)? / "." [0-9]+) ("e"i [-+]? [0-9]+)? { return options.number(text(), offset()); }

String = "'" parts:StringPart* end:"'"? { return options.string(parts, end !== null, offset()); }
StringPart = $[^'{]+ / "''" { return "'"; } / Placeholder / "{"

Placeholder = &{ return options.placeholders; } "{" kind:("pipeline"i / "secret"i / "env"i) ":" name:$(NamePart / [-.])+ "}"
  { return options.placeholder(kind, name, offset()); }

Variable = "$$" name:$NamePart+ { return options.reference({ kind: 'variable', name, offset: offset() }); }

// A task's name may hold "-", so a dot must be followed by a name: $load.Rows-1.5 is a subtraction.
Dollar = "$" path:(@TaskName "." &(NameStart / TaskName "."))* name:Name { return options.dollar(path, name, offset()); }
TaskName = $(NamePart / "-" !"-")+

Word = !(("AND"i / "OR"i) !NamePart) name:Name args:(_ @Arguments)? { return options.word(name, args, offset()); }

QuotedName = "[" name:$[^\]\r\n]+ "]" { return options.reference({ kind: 'name', name, offset: offset() }); }

Routine = ":" family:("LKP"i / "SP"i / "UDF"i) "." name:Name _ args:Arguments
  { return options.routine(family, name, args, offset()); }

Name = $(NameStart (NamePart / [#@$])*)
// The letters of other scripts, without the blocks of spaces and typographic quotes.
NameStart = [A-Za-z_\u00C0-\u1FFF\u3040-\uDFFF\uF900-\uFDFF\uFF10-\uFFDC]
NamePart = NameStart / [0-9]

_ = ([ \t\r\n\f\v\u00A0]+ / ("--" / "//") [^\r\n]*)*
