// The rows behind a finding. splitlight_widgets/widgets/offenders.py pages them.
import { Choice, named, type Options } from "./controls";
import { useActions, useNewest, usePanel } from "./kernel/model";
import { type Page, RowCount } from "./pager";
import { Table } from "./table";

type Props = { label: string; trait: string; names: string[]; selected: string };

export function Offenders({ label, trait, names, selected }: Props) {
  const panel = usePanel<Page & { options: Options; finding: string }>("rows");
  const { options, finding, message, count, table } = panel;
  const { ask } = useActions();
  return (
    <>
      <div class="sl-toolbar">
        <Choice
          label={label}
          options={named(names)}
          value={useNewest(trait, selected)}
          onChange={(to) => ask({ [trait]: to, page: 1 })}
        />
        <Choice
          label="Finding"
          options={options}
          value={useNewest("finding", finding)}
          onChange={(to) => ask({ finding: to, page: 1 })}
        />
      </div>
      {message && <div>{message}</div>}
      {count > 0 && <Table table={table} label="Rows" />}
      <RowCount {...panel} />
    </>
  );
}
