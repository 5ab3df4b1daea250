// NiFi's RPATH functions, for a query.
import { DuckDBScalarFunction, VARCHAR } from '@duckdb/node-api';
import { messageOf } from '../../common/failure.ts';
import { parseJson } from '../../language/nifi/json/parse.ts';
import { writeJson } from '../../language/nifi/json/value.ts';
import { recordPath } from '../../language/nifi/record-path/index.ts';
import { host } from '../expressions.ts';

const RPATH_TYPES = {
  string: 'VARCHAR',
  int: 'INTEGER',
  long: 'BIGINT',
  float: 'FLOAT',
  double: 'DOUBLE',
  date: 'DATE',
};

// A RecordPath of children and indexes is a JSON pointer, but for its brackets, and DuckDB follows that far faster.
export const RPATH = String.raw`
  CREATE MACRO rpath(value, path) AS CASE
    WHEN regexp_full_match(path, '(/[^/\[\]()*.][^/\[\]()]*|\[\d+\]|\[''[^''/]*''\])*')
    THEN json_extract(value, regexp_replace(replace(path, '~', '~0'), '\[''?([^\]'']*)''?\]', '/\1', 'g'))
    ELSE millrace_record_path(value::JSON::VARCHAR, path)::JSON END;
  ${Object.entries(RPATH_TYPES)
    .map(([name, type]) => `CREATE MACRO rpath_${name}(value, path) AS (rpath(value, path) ->> '$')::${type}`)
    .join(';')}`;

/** Several values become an array. */
function selected(json: string, path: string): string | null {
  const values = recordPath(path)
    .select(parseJson(json), host)
    .flatMap(({ exists, value }) => (exists ? [value] : []));
  const [first = null] = values;
  return values.length > 1 ? writeJson(values) : first === null ? null : writeJson(first);
}

export function recordPathFunction(): DuckDBScalarFunction {
  return DuckDBScalarFunction.create({
    name: 'millrace_record_path',
    parameterTypes: [VARCHAR, VARCHAR],
    returnType: VARCHAR,
    // Or DuckDB would call it while it plans, on the very thread that has to answer.
    volatile: true,
    mainFunction(call, input, output) {
      try {
        for (const [row, [json, path]] of input.getRows().entries())
          output.setItem(row, typeof json === 'string' && typeof path === 'string' ? selected(json, path) : null);
        output.flush();
      } catch (error) {
        call.setError(messageOf(error));
      }
    },
  });
}
