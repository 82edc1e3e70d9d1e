// Graded metrics, as cards and as a table. Pressing one explains it.
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { Copyable } from "./copy";
import { DetailLink, RowsLink } from "./findings";
import type { Cell, Matrix, MetricRow, TextTable } from "./kernel/payloads";
import { Sign } from "./status";
import { ButtonRow } from "./table";

const CARDS_IN_A_ROW = 4;

function useOneOpen() {
  const [open, setOpen] = useState<string>();
  const press = (row: MetricRow) => ({
    "aria-expanded": open === row.name,
    title: row.meaning,
    onClick: () => setOpen(open === row.name ? undefined : row.name),
  });
  return [open, press] as const;
}

function Explanation({ row, columns }: { row: MetricRow; columns: string[] }) {
  const raised = columns.filter((_, index) => (row.cells[index].status ?? "ok") !== "ok");
  return (
    <div class="sl-explanation">
      <div>
        <code>{row.name}</code> {row.meaning}
        {row.limits && <span class="sl-muted"> Graded: {row.limits}.</span>}
      </div>
      <div>
        {raised.length > 0 && `${row.advice} `}
        <DetailLink detail={row.detail} />
        {raised.map((name) => (
          <RowsLink key={name} result={name} finding={row.name} label={`Rows in ${name}`} />
        ))}
      </div>
    </div>
  );
}

function cellText(cell: Cell, relative?: boolean) {
  return (relative && cell.share) || cell.text;
}

function Value({ cell, relative }: { cell: Cell; relative?: boolean }) {
  return (
    <span class="sl-value" data-long={cell.text.length > 10}>
      <span>{cellText(cell, relative)}</span>
      {cell.status ? <Sign status={cell.status} /> : <span class="sl-sign" />}
    </span>
  );
}

type Props = { matrix: Matrix; relative?: boolean };

export function Cards({ matrix, names, relative }: Props & { names: string[] }) {
  const [open, press] = useOneOpen();
  const all = matrix.groups.flatMap((group) => group.rows);
  const rows = names.flatMap((name) => all.filter((row) => row.name === name));
  const opened = rows.findIndex((row) => row.name === open);
  const endOfLine = opened - (opened % CARDS_IN_A_ROW) + CARDS_IN_A_ROW - 1;
  const several = matrix.columns.length > 1;
  return (
    <div class="sl-cards" data-several={several}>
      {rows.map((row, index) => (
        <Fragment key={row.name}>
          <button
            type="button"
            class="sl-card"
            data-status={several ? null : row.cells[0].status}
            {...press(row)}
          >
            <span class="sl-muted">{row.label}</span>
            {row.cells.map((cell, column) => (
              <span key={matrix.columns[column]} class="sl-card-line">
                {several && <span class="sl-card-log">{matrix.columns[column]}</span>}
                <Value cell={cell} relative={relative} />
              </span>
            ))}
          </button>
          {opened >= 0 && index === endOfLine && (
            <Explanation columns={matrix.columns} row={rows[opened]} />
          )}
        </Fragment>
      ))}
    </div>
  );
}

function asText({ columns, groups }: Matrix, relative?: boolean): TextTable {
  const rows = groups.flatMap(({ title, rows }) => [
    ...(groups.length > 1 ? [[title]] : []),
    ...rows.map((row) => [row.label, ...row.cells.map((cell) => cellText(cell, relative))]),
  ]);
  return { header: ["Metric", ...columns], rows, labels: 1 };
}

export function MatrixTable(props: Props & { flat?: boolean; label?: string }) {
  const { matrix, relative, flat, label = "the metrics" } = props;
  const [open, press] = useOneOpen();
  const roomy = matrix.columns.length <= 3;
  const span = matrix.columns.length + (roomy ? 2 : 1);
  return (
    <Copyable table={() => asText(matrix, relative)} label={label}>
      <table class="sl-table sl-matrix">
        <thead>
          <tr>
            <th scope="col">Metric</th>
            {matrix.columns.map((name) => (
              <th key={name} scope="col" class="sl-number">
                {name}
              </th>
            ))}
            {roomy && (
              <th scope="col" class="sl-meaning">
                Meaning
              </th>
            )}
          </tr>
        </thead>
        {matrix.groups.map((group) => (
          <tbody key={group.title}>
            {!flat && matrix.groups.length > 1 && (
              <tr class="sl-group">
                <th scope="rowgroup" colSpan={span}>
                  {group.title}
                </th>
              </tr>
            )}
            {group.rows.map((row) => (
              <Fragment key={row.name}>
                <ButtonRow>
                  <th scope="row">
                    <button type="button" class="sl-term" {...press(row)}>
                      {row.label}
                    </button>
                  </th>
                  {row.cells.map((cell, column) => (
                    <td
                      key={matrix.columns[column]}
                      class="sl-number"
                      data-status={cell.status}
                      title={row.limits && `Graded: ${row.limits}`}
                    >
                      <Value cell={cell} relative={relative} />
                    </td>
                  ))}
                  {roomy && <td class="sl-meaning sl-muted">{row.meaning}</td>}
                </ButtonRow>
                {open === row.name && (
                  <tr>
                    <td colSpan={span}>
                      <Explanation columns={matrix.columns} row={row} />
                    </td>
                  </tr>
                )}
              </Fragment>
            ))}
          </tbody>
        ))}
      </table>
    </Copyable>
  );
}
