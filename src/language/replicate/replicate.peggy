// One REPLICATE statement, with its comments blanked out. The trees are described in statement.ts.
// `options.select(offset)` gives the text of a SELECT, and `options.tableOf(sql)` the table that it reads.
{
  function refuse(problem, fix, where = location()) {
    throw { problem, fix, location: where };
  }

  function refuseRepeats(what, items) {
    const seen = new Set();
    for (const { name, where } of items) {
      if (seen.has(name)) refuse(`the ${what} "${name}" is given twice.`, 'Remove one.', where);
      seen.add(name);
    }
  }

  function tableName(parts) {
    if (parts.length > 2) refuse('a table is named by at most a schema and a name.', 'Put a name that holds dots in brackets: [orders.2024.csv].');
    return parts.length === 2 ? { schema: parts[0], name: parts[1] } : { name: parts[0] };
  }
}

Statement = @(REPLICATE @(All / Tables / Table) / Check) End

Check = CHECKCACHE destination:TableName against:(AGAINST @Against)? repair:(WITH REPAIR)? skips:(SKIP @Skipped)*
    start:(START @Moment)? end:(END @Moment)? {
  return {
    kind: 'check',
    destination,
    source: against ?? { kind: 'table', table: destination },
    repairs: repair !== null,
    skipsModified: skips.includes('modified'),
    skipsDeleted: skips.includes('deleted'),
    start: start ?? undefined,
    end: end ?? undefined,
  };
}

Against
  = Open sql:$Enclosed Close { return { kind: 'select', sql }; }
  / table:TableName { return { kind: 'table', table }; }

Enclosed = (Quoted / '(' Enclosed ')' / [^()])*

Quoted = "'" [^']* "'" / '"' [^"]* '"' / '[' [^\]]* ']' / '`' [^`]* '`'

Skipped = MODIFIED { return 'modified'; } / DELETED { return 'deleted'; }

Moment "a date in quotes, or a function" = @$("'" [^']* "'" / Word _ '(' Enclosed ')') _

All = ALL exclusions:Exclusion* given:With? {
  return {
    kind: 'all',
    options: given ?? [],
    excludeTables: exclusions.flatMap((exclusion) => exclusion.tables ?? []),
    excludeColumns: exclusions.flatMap((exclusion) => exclusion.columns ?? []),
  };
}

Exclusion
  = EXCLUDE TABLES Open tables:TableName|1.., Comma| Close { return { tables }; }
  / EXCLUDE COLUMNS Open columns:TableColumn|1.., Comma| Close { return { columns }; }

TableColumn = parts:Name|2.., Dot| { return { table: tableName(parts.slice(0, -1)), column: parts.at(-1) }; }

Tables = TABLES Open tables:ListedTable|1.., Comma| Close given:With? {
  return { kind: 'tables', tables, options: given ?? [] };
}

ListedTable = table:TableName excluded:ExcludeColumns? { return { table, excludeColumns: excluded ?? [] }; }

Table = &. named:TableName? excluded:ExcludeColumns? defined:Definitions? given:With? written:(AS? @Source)? {
  const destination = named ?? written?.table ?? (written && options.tableOf(written.sql));
  if (!destination) refuse('the destination table is not named.', 'Name it after REPLICATE, as in REPLICATE [Orders] SELECT ….');
  return {
    kind: 'table',
    destination,
    source: written ?? { kind: 'table', table: destination },
    excludeColumns: excluded ?? [],
    columns: defined?.columns ?? [],
    key: defined?.key ?? [],
    options: given ?? [],
  };
}

Source
  = sql:Select { return { kind: 'select', sql }; }
  / table:TableName { return { kind: 'table', table }; }

Select "SELECT" = &(Open* SELECT / CommonTable) .+ { return options.select(offset()); }

CommonTable = WITH RECURSIVE? Name (Open Names Close)? AS (!Open Word _)* Open

ExcludeColumns = EXCLUDE COLUMNS Open @Names Close

Definitions = !Select Open items:(Key / Column)|1.., Comma| Close {
  const columns = items.filter((item) => item.type);
  const keys = items.filter((item) => item.key);
  refuseRepeats('column', columns);
  if (keys.length > 1) {
    refuse('there is more than one PRIMARY KEY.', 'For a key of several columns, end the list with PRIMARY KEY (a, b).', keys[1].where);
  }
  refuseRepeats('key column', (keys[0]?.key ?? []).map((name) => ({ name, where: keys[0].where })));
  return { columns: columns.map(({ name, type }) => ({ name, type })), key: keys[0]?.key };
}

Key = PRIMARY KEY Open key:Names Close { return { key, where: location() }; }

Column = name:Name type:Type isKey:(PRIMARY KEY)? { return { name, type, key: isKey && [name], where: location() }; }

Type = first:TypeWord+ sizes:(Open @Size|1..2, Comma| Close)? rest:TypeWord* {
  return { name: [...first, ...rest].join(' '), sizes: sizes?.flat() ?? [] };
}

TypeWord "a type" = !(PRIMARY / Constraint) word:Word _ { return word.toUpperCase(); }

Constraint = ('NOT'i / 'NULL'i / 'DEFAULT'i / 'UNIQUE'i / 'REFERENCES'i / 'CHECK'i) Boundary {
  refuse('a column takes only a type and PRIMARY KEY.', 'For other constraints, create the table with a sql task first.');
}

Size "a size" = digits:$[0-9]+ _ { return Number(digits); } / 'MAX'i Boundary { return []; }

With = !CommonTable WITH given:Option|1.., Comma| {
  refuseRepeats('option', given.map(({ name, where }) => ({ name: name.toLowerCase(), where })));
  return given.map(({ name, value }) => ({ name, value }));
}

Option = name:OptionName value:('=' _ @OptionValue)? { return { name, value: value ?? 'true', where: location() }; }

OptionName "an option" = Name

OptionValue "a value"
  = "'" text:$([^'] / "''")* "'" _ { return text.replaceAll("''", "'"); }
  / @$([-+]? [0-9]+ ('.' [0-9]+)?) Boundary
  / Name

TableName = parts:Name|1.., Dot| { return tableName(parts); }

Names = Name|1.., Comma|

Name "a name"
  = '[' name:$([^\]] / ']]')+ ']' _ { return name.replaceAll(']]', ']'); }
  / '"' name:$([^"] / '""')+ '"' _ { return name.replaceAll('""', '"'); }
  / '`' name:$([^`] / '``')+ '`' _ { return name.replaceAll('``', '`'); }
  / !(ALL / AS / EXCLUDE / REPLICATE / SELECT / WITH) @Word _

AGAINST "AGAINST" = 'AGAINST'i Boundary
ALL "ALL" = 'ALL'i Boundary
AS "AS" = 'AS'i Boundary
CHECKCACHE "CHECKCACHE" = 'CHECKCACHE'i Boundary
COLUMNS "COLUMNS" = 'COLUMNS'i Boundary
DELETED "DELETED" = 'DELETED'i Boundary
END "END" = 'END'i Boundary
EXCLUDE "EXCLUDE" = 'EXCLUDE'i Boundary
KEY "KEY" = 'KEY'i Boundary
MODIFIED "MODIFIED" = 'MODIFIED'i Boundary
PRIMARY "PRIMARY KEY" = 'PRIMARY'i Boundary
RECURSIVE = 'RECURSIVE'i Boundary
REPAIR "REPAIR" = 'REPAIR'i Boundary
REPLICATE "REPLICATE" = 'REPLICATE'i Boundary
SELECT "SELECT" = 'SELECT'i Boundary
SKIP "SKIP" = 'SKIP'i Boundary
START "START" = 'START'i Boundary
TABLES "TABLES" = 'TABLES'i Boundary
WITH "WITH" = 'WITH'i Boundary

Open = '(' _
Close = ')' _
Comma = ',' _
Dot = '.' _
End "the end of the statement" = !.
Word = $WordCharacter+
WordCharacter = [a-zA-Z0-9_$\u0080-\uffff]
Boundary = !WordCharacter _
_ "space" = [ \t\r\n\f\v]*
