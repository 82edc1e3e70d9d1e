// What the kernel sends. splitlight_widgets/widgets/shared/payloads.py makes it.
import type { TopLevelSpec } from "vega-lite";

export type Status = "ok" | "attention" | "warning";
export type Row = Record<string, string | number>;
export type Columns = Record<string, number[] | { levels: string[]; codes: number[] }>;
export type Hover = { field: string; x: string; y: string; title: string; named: boolean };
export type UserRow = { series: string; row: string; side: number; top: number };
export type Spec = TopLevelSpec & {
  height: number;
  usermeta?: { hover?: Hover; rows?: UserRow[] };
};

type PackedSpec = { layer: { encoding: Record<string, number> }[] };

export interface Figures {
  figures: Record<string, { title: string; subtitle: string; spec: PackedSpec; table: number }>;
  tables: Columns[];
  encodings: object[];
}

export interface TextTable {
  header: string[];
  rows: string[][];
  labels: number;
  caption?: string;
  underlined?: number[][];
  groups?: string[];
  bold?: [row: number, column: number][];
}

export interface Finding {
  name: string;
  status: Status;
  message: string;
  advice: string;
  cause?: string;
  also?: Finding[];
  new?: boolean;
  detail?: string;
}

export interface Verdict {
  name: string;
  status: Status;
  counts: string;
  caveats: string[];
  accepted: string[];
  waived?: string[];
  findings: Finding[];
}

export interface Cell {
  text: string;
  status: Status | null;
  share?: string;
}

export interface MetricRow {
  name: string;
  label: string;
  meaning: string;
  advice: string;
  limits: string;
  detail: string;
  cells: Cell[];
}

export interface Matrix {
  columns: string[];
  groups: { title: string; rows: MetricRow[] }[];
}

export function unpack(columns: Columns): Row[] {
  const rows: Row[] = [];
  for (const [name, column] of Object.entries(columns)) {
    const values = Array.isArray(column) ? column : column.codes.map((code) => column.levels[code]);
    values.forEach((value, index) => {
      rows[index] ??= {};
      rows[index][name] = value;
    });
  }
  return rows;
}

export function unpackSpec(spec: PackedSpec, encodings: object[]): Spec {
  const layer = spec.layer.map((each) => {
    const channels = Object.entries(each.encoding).map(([name, at]) => [name, encodings[at]]);
    return { ...each, encoding: Object.fromEntries(channels) };
  });
  return { ...spec, layer } as Spec;
}
