// Rows of text, which can be copied.
import type { ComponentChildren } from "preact";
import { Copyable } from "./copy";
import type { TextTable } from "./kernel/payloads";

type TableProps = {
  table: TextTable;
  label: string;
  bySplit?: boolean;
  onPick?(row: number): void;
};

/** A click anywhere on this row presses its button, unless the click ends a selection of text. */
export function ButtonRow({ children }: { children: ComponentChildren }) {
  const press = (event: MouseEvent) => {
    const row = event.currentTarget as HTMLElement;
    const selection = getSelection();
    const selects = selection?.type === "Range" && row.contains(selection.focusNode);
    if (selects || (event.target as Element).closest("button")) return;
    const button = row.querySelector("button");
    button?.focus({ preventScroll: true });
    button?.click();
  };
  return (
    <tr class="sl-button-row" onClick={press}>
      {children}
    </tr>
  );
}

/**
 * With `onPick`, each row can be pressed. With `bySplit`, a column of splits becomes
 * headings, since the names of protocols would push the numbers out of sight.
 */
export function Table({ table, label, bySplit, onPick }: TableProps) {
  const hidden = bySplit && table.header[0] === "Split" ? 1 : 0;
  const Row = onPick ? ButtonRow : "tr";
  const { groups = [] } = table;
  const heading = (text: string) => (
    <tr class="sl-heading">
      <th scope="rowgroup" colSpan={table.header.length - hidden}>
        {text}
      </th>
    </tr>
  );
  const align = (column: number) => (column < table.labels ? undefined : "sl-number");
  const content = (text: string, row: number, column: number) => {
    if (onPick && column === 0) {
      return (
        <button type="button" class="sl-link" onClick={() => onPick(row)}>
          {text}
        </button>
      );
    }
    const [, number = text, mark] = text.match(/^([\d.]+)([*†])$/) ?? [];
    const bold = table.bold?.some(([r, c]) => r === row && c === column);
    const second = table.underlined?.some(([r, c]) => r === row && c === column);
    const plain = second ? <u>{number}</u> : number;
    return [bold ? <b>{number}</b> : plain, mark && <span class="sl-mark">{mark}</span>];
  };
  const cells = (row: string[], index: number) =>
    row.map((text, column) => (
      <td key={column} class={table.header[column] === "flags" ? "sl-wraps" : align(column)}>
        {content(text, index, column)}
      </td>
    ));
  return (
    <Copyable table={() => table} label={label} caption={table.caption}>
      <table class="sl-table" aria-label={label}>
        <thead>
          {groups.length > 0 && (
            <tr class="sl-groups">
              {[...new Set(groups)].map((group) =>
                group ? (
                  <th
                    key={group}
                    scope="colgroup"
                    colSpan={groups.filter((g) => g === group).length}
                  >
                    {group}
                  </th>
                ) : (
                  <td key="" />
                ),
              )}
            </tr>
          )}
          <tr>
            {table.header
              .map((text, column) => (
                <th key={column} scope="col" class={align(column)}>
                  {groups[column] ? text.slice(groups[column].length + 1) : text}
                </th>
              ))
              .slice(hidden)}
          </tr>
        </thead>
        <tbody>
          {table.rows.map((row, index) =>
            row.length < table.header.length
              ? heading(row[0])
              : [
                  hidden > 0 && row[0] !== table.rows[index - 1]?.[0] && heading(row[0]),
                  <Row key={index}>{cells(row, index).slice(hidden)}</Row>,
                ],
          )}
        </tbody>
      </table>
    </Copyable>
  );
}
