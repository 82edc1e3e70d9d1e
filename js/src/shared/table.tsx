// Rows of text, which can be copied.
import { Copyable } from "./copy";
import type { TextTable } from "./kernel/payloads";

type TableProps = { table: TextTable; label: string; onPick?(row: number): void };

/** With `onPick`, each row's first cell is a button. */
export function Table({ table, label, onPick }: TableProps) {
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
    return [bold ? <b>{number}</b> : number, mark && <span class="sl-mark">{mark}</span>];
  };
  return (
    <Copyable table={() => table} label={label} caption={table.caption}>
      <table class="sl-table" aria-label={label}>
        <thead>
          <tr>
            {table.header.map((text, column) => (
              <th key={column} scope="col" class={align(column)}>
                {text}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {table.rows.map((row, index) => (
            <tr key={index}>
              {row.map((text, column) => (
                <td
                  key={column}
                  class={table.header[column] === "flags" ? "sl-wraps" : align(column)}
                >
                  {content(text, index, column)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Copyable>
  );
}
