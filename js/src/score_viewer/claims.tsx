// A paper's table, pasted to be set beside the baselines. See evaluation/claims/reading.py.

import { useEffect, useState } from "preact/hooks";
import { Choice, type Options } from "../shared/controls";
import { useActions, useTrait } from "../shared/kernel/model";

const EXAMPLE = "Model  HR@10  NDCG@10\nTheirs  0.0648  0.0384";

export function Claims() {
  const claimed = useTrait<string>("claimed");
  const negatives = useTrait<number | null>("negatives");
  const [draft, setDraft] = useState(claimed);
  const { ask } = useActions();
  // A table that the kernel refuses leaves no claims, but stays in the box to be corrected.
  useEffect(() => {
    if (claimed) setDraft(claimed);
  }, [claimed]);
  const counts = [...new Set([100, negatives ?? 100])];
  const among: Options = [
    ["", "all items"],
    ...counts.map((count) => [`${count}`, `${count} sampled items`] as const),
  ];
  return (
    <details class="sl-claims">
      <summary>Check a paper's table</summary>
      <textarea
        aria-label="Claimed scores"
        rows={4}
        placeholder={EXAMPLE}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
      <div class="sl-toolbar">
        <button type="button" class="sl-button" onClick={() => ask({ claimed: draft })}>
          Check
        </button>
        <Choice
          label="Baselines rank among"
          options={among}
          value={`${negatives ?? ""}`}
          onChange={(to) => ask({ negatives: to ? Number(to) : null })}
        />
        <span class="sl-muted">Paste one dataset's rows from a PDF, LaTeX or a spreadsheet.</span>
      </div>
    </details>
  );
}
