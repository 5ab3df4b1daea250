// Java's regular expressions. Flags act while parsing, so the tree holds none but letter case.
{{
const CONTROLS = { t: 9, n: 10, r: 13, f: 12, a: 7, e: 27 };
const character = (code) => ({ kind: 'range', from: code, to: code });
const named = (name, negated = false) => ({ kind: 'named', name, negated });
}}
{
let flags = new Set(options.flags);
const outer = [];
let groups = 0;
const names = new Map();
const set = (members) => ({ kind: 'set', members, folds: flags.has('i'), unicode: flags.has('U') });
const change = (on, off) => { flags = new Set([...flags, ...on].filter((flag) => !off.includes(flag))); };
}

Pattern = root:Choice { return { root, groups, names }; }

Choice = options:Sequence|1.., "|"| { return options.length === 1 ? options[0] : { kind: 'choice', options }; }

Sequence = _ items:(@Repeat _)* { return items.length === 1 ? items[0] : { kind: 'sequence', items }; }

Repeat
  = "\\Q" codes:(!"\\E" @Any)* "\\E"? repeat:Quantifier? {
      const items = codes.map((code) => set(character(code)));
      return { kind: 'sequence', items: repeat && items.length ? [...items.slice(0, -1), repeat(items.at(-1))] : items };
    }
  / body:Atom _ repeat:Quantifier? { return repeat ? repeat(body) : body; }

Quantifier "a repetition"
  = bounds:Bounds manner:[?+]? {
      const [least, most] = bounds;
      if (most < least) error('the repetition has its larger count first');
      return (body) => {
        const repeat = { kind: 'repeat', body, least, most, lazy: manner === '?' };
        return manner === '+' ? { kind: 'atomic', body: repeat } : repeat;
      };
    }

Bounds
  = "*" { return [0, Infinity]; }
  / "+" { return [1, Infinity]; }
  / "?" { return [0, 1]; }
  / "{" least:Count most:("," @Count?)|0..1| "}" { return [least, most.length ? most[0] ?? Infinity : least]; }

Count = [0-9]+ { return Number(text()); }

Atom
  = "(?" on:Flags off:("-" @Flags)? ")" { change(on, off ?? ''); return { kind: 'sequence', items: [] }; }
  / wrap:Opening body:Choice (")" / !. { error('a group is never closed'); }) { flags = outer.pop(); return wrap(body); }
  / members:(Class / NamedClass) { return set(members); }
  / "." { return set(named(flags.has('s') ? 'all' : flags.has('d') ? 'notNewline' : 'dot')); }
  / "^" { return { kind: 'anchor', at: flags.has('m') ? 'lineStart' : 'start', unix: flags.has('d') }; }
  / "$" { return { kind: 'anchor', at: flags.has('m') ? 'lineEnd' : 'lastLineEnd', unix: flags.has('d') }; }
  / "\\" letter:[AzZbBG] {
      const at = { A: 'start', z: 'end', Z: 'lastLineEnd', b: 'boundary', B: 'noBoundary', G: 'lastMatch' }[letter];
      return { kind: 'anchor', at, unix: flags.has('d') };
    }
  / "\\R" {
      const pair = { kind: 'sequence', items: [set(character(13)), set(character(10))] };
      return { kind: 'atomic', body: { kind: 'choice', options: [pair, set(named('v'))] } };
    }
  / "\\" group:(digits:$([1-9] [0-9]) &{ return digits <= groups; } { return digits; } / [1-9]) {
      return { kind: 'backReference', group: Number(group), folds: flags.has('i') };
    }
  / "\\k<" name:Name ">" {
      return { kind: 'backReference', group: names.get(name) ?? error(`no group is named ${name}`), folds: flags.has('i') };
    }
  / code:(Escape / ![|()*+?{[\\] @Any) { return set(character(code)); }

Opening = &"(" &{ return outer.push(flags); } "(" @GroupKind

GroupKind
  = "?" behind:"<"? sign:[=!] { return (body) => ({ kind: 'look', body, behind: behind !== null, negated: sign === '!' }); }
  / "?>" { return (body) => ({ kind: 'atomic', body }); }
  / "?" on:Flags off:("-" @Flags)? ":" { change(on, off ?? ''); return (body) => body; }
  / name:("?<" @Name ">" / !"?" { return undefined; }) {
      const index = ++groups;
      if (names.has(name)) error(`two groups are named ${name}`);
      if (name) names.set(name, index);
      return (body) => ({ kind: 'group', body, index });
    }

Flags = $[idmsuxU]*
Name "a name" = $([a-z]i [a-z0-9]i*)

Class
  = "[" negated:"^"? first:("]" { return character(93); })? _ operands:Union|1.., "&&"| ("]" / !. { error('a "[" is never closed'); }) {
      if (first) operands[0].items.unshift(first);
      const members = operands.length === 1 ? operands[0] : { kind: 'intersection', items: operands };
      return negated ? { kind: 'not', items: [members] } : members;
    }

Union = items:(@Member _)* { return { kind: 'union', items }; }

Member
  = Class
  / NamedClass
  / "\\Q" codes:(!"\\E" @Any)* "\\E" { return { kind: 'union', items: codes.map(character) }; }
  / from:ClassCharacter to:("-" @ClassCharacter)? {
      return to !== null && to < from ? error('the range runs backwards') : { kind: 'range', from, to: to ?? from };
    }

ClassCharacter = Escape / !([[\]\\] / "&&") @Any

NamedClass
  = "\\" letter:[dswhv]i { return named(letter.toLowerCase(), letter < 'a'); }
  / "\\" letter:"p"i name:("{" @$[^}]+ "}" / [A-Z]) { return named(name, letter === 'P'); }

Escape "an escape"
  = "\\" letter:[tnrfae] { return CONTROLS[letter]; }
  / "\\0" digits:$([0-3] [0-7]|2| / [0-7]|1..2|) { return parseInt(digits, 8); }
  / "\\u" high:$("d"i [89ab]i Hex|2|) "\\u" low:$Hex|4| { return String.fromCharCode(parseInt(high, 16), parseInt(low, 16)).codePointAt(0); }
  / digits:("\\x{" @$("10" Hex|4| / Hex|1..5|) "}" / "\\x" @$Hex|2| / "\\u" @$Hex|4|) { return parseInt(digits, 16); }
  / "\\c" code:Any { return code ^ 64; }
  / "\\" ![a-z0-9]i @Any

Hex = [0-9a-f]i

Any "a character" = ([\uD800-\uDBFF] [\uDC00-\uDFFF] / .) { return text().codePointAt(0); }

_ "space" = (&{ return flags.has('x'); } ([ \t\r\n\f]+ / "#" [^\n]*))*
