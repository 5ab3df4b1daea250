import * as lucide from 'lucide-react';

/** By the words in a kind's name. The first that matches counts. */
const ICONS: [RegExp, lucide.LucideIcon][] = [
  [/^start$/, lucide.Play],
  [/^end$/, lucide.CircleCheck],
  [/^replicate$/, lucide.DatabaseZap],
  [/^(session|mapping|mapplet)$/, lucide.Shuffle],
  [/^(worklet|group)$/, lucide.Boxes],
  [/workflow$/, lucide.Workflow],
  [/^flow$/, lucide.Waypoints],
  [/^(task|use)$/, lucide.Puzzle],
  [/^for_each$|retry/, lucide.Repeat],
  [/^(assign|expression)$/, lucide.Variable],
  [/^decision$|route/, lucide.GitFork],
  [/^control$/, lucide.OctagonX],
  [/^timer$|_rate$/, lucide.Timer],
  [/^wait$/, lucide.Hourglass],
  [/^(raise|notify)$/, lucide.Megaphone],
  [/^(source|input)|^(get|list|fetch|tail)_(file|s3|sftp)/, lucide.FileInput],
  [/^(target|output)|^put_(file|s3|sftp)/, lucide.FileOutput],
  [/filter|validate|duplicate|funnel/, lucide.Funnel],
  [/^aggregate$/, lucide.Sigma],
  [/^(sort|rank)$/, lucide.ArrowDownWideNarrow],
  [/join|union|merge/, lucide.Merge],
  [/split|normalize/, lucide.Split],
  [/lookup/, lucide.Search],
  [/^select$/, lucide.Columns3],
  [/^sequence$|hash/, lucide.Hash],
  [/sql|database|table/, lucide.Database],
  [/command|process/, lucide.SquareTerminal],
  [/mail/, lucide.Mail],
  [/http/, lucide.Globe],
  [/script/, lucide.Code],
  [/json|xpath/, lucide.Braces],
  [/^log_/, lucide.ScrollText],
  [/attribute/, lucide.Tags],
  [/record/, lucide.Table],
  [/text|content/, lucide.FileText],
];

/** For a kind of task, step, processor or file. */
export function iconOf(kind: string): lucide.LucideIcon {
  return ICONS.find(([pattern]) => pattern.test(kind))?.[1] ?? lucide.Box;
}
