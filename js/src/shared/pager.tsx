import { Entry } from "./controls";
import { useActions, useNewest } from "./kernel/model";
import type { TextTable } from "./kernel/payloads";

/** `page` is the one that the kernel shows, which may lie before the trait's. */
export function Pager(props: { trait: string; page: number; pages: number }) {
  const { trait, pages } = props;
  const page = useNewest(trait, props.page);
  const { ask } = useActions();
  const go = (to: number) => ask({ [trait]: Math.min(pages, Math.max(1, Math.round(to))) });
  const turn = (label: string, to: number) => (
    <button type="button" class="sl-button" disabled={to < 1 || to > pages} onClick={() => go(to)}>
      {label}
    </button>
  );
  if (pages < 2) return null;
  return (
    <span class="sl-field">
      <Entry
        label="Page"
        size={`${pages}`.length + 1}
        range={[1, pages]}
        value={`${page}`}
        onCommit={(text) => text && go(Number(text))}
      />
      of {pages.toLocaleString("en-US")}
      {turn("Previous", page - 1)} {turn("Next", page + 1)}
    </span>
  );
}

export type Page = {
  message: string;
  count: number;
  page: number;
  pages: number;
  table: TextTable;
};

export function RowCount({ count, page, pages }: Page) {
  return (
    <div class="sl-toolbar">
      <Pager trait="page" page={page} pages={pages} />
      <span class="sl-muted">
        {count > 0 ? (
          <>
            The widget's <code>.rows</code> is a DataFrame of all {count.toLocaleString("en-US")}.
          </>
        ) : (
          "There are no such rows."
        )}
      </span>
    </div>
  );
}
