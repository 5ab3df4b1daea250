// Results as text, and as the JUnit XML that CI systems read.
import { escapeMarkup } from '../common/markup.ts';
import type { Finding, TestResult } from './suite.ts';

export function findingLines({ at, message, diff }: Finding): string[] {
  return [`${at.file}:${at.line}:${at.column}: ${message}`, ...diff.map((line) => `  ${line[0]} ${line.slice(1)}`)];
}

/** XML has no way to write most control characters. */
const xml = (text: string): string => escapeMarkup(text.replace(/[^\P{Cc}\t\n]|[\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD'));

function totals(results: TestResult[]): string {
  const count = (wanted: TestResult['status']): number => results.filter(({ status }) => status === wanted).length;
  const seconds = results.reduce((sum, { milliseconds }) => sum + milliseconds, 0) / 1000;
  return `tests="${results.length}" failures="${count('failed')}" errors="${count('error')}" time="${seconds}"`;
}

function testCase({ name, file, status, milliseconds, findings, log }: TestResult): string[] {
  const start = `    <testcase name="${xml(name)}" classname="${xml(file)}" file="${xml(file)}" time="${milliseconds / 1000}"`;
  if (status === 'passed') return [`${start}/>`];
  const [tag, details] = [status === 'failed' ? 'failure' : 'error', findings.flatMap(findingLines).join('\n')];
  return [
    `${start}>`,
    `      <${tag} message="${xml(findings[0]?.message ?? '')}">${xml(details)}</${tag}>`,
    `      <system-out>${xml(log.join('\n'))}</system-out>`,
    '    </testcase>',
  ];
}

export function junit(results: TestResult[]): string {
  const suites = [...new Set(results.map(({ file }) => file))].flatMap((name) => {
    const own = results.filter(({ file }) => file === name);
    return [`  <testsuite name="${xml(name)}" ${totals(own)}>`, ...own.flatMap(testCase), '  </testsuite>'];
  });
  const start = ['<?xml version="1.0" encoding="UTF-8"?>', `<testsuites name="millrace" ${totals(results)}>`];
  return [...start, ...suites, '</testsuites>', ''].join('\n');
}
