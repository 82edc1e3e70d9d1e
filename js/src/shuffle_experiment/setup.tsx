// The controls that design an experiment.

import { Choice, Entry, type Options, Select, Tick, Toggle, Whole } from "../shared/controls";
import { useActions, usePanel, useTrait } from "../shared/kernel/model";
import { Line } from "../shared/line";

export interface Setup {
  splits: string[];
  models: { name: string; missing: boolean; rates: boolean }[];
  install: string;
  meanings: Record<string, string>;
  shuffles: string[];
  presets: Options;
  rated: boolean;
  scoring: { k: number; negatives: number | null; mask_seen: boolean };
  metrics: string[];
  training: string[];
}

type Pick = { name: string; hint?: string; off?: boolean };

const CURATION: Pick[] = [
  { name: "repeats", hint: "Also run with consecutive repeats kept, or dropped if they are in." },
  { name: "cold", hint: "Also run with cold items kept, or dropped if they are in." },
];
const SAMPLED = 100;

function Picks({ trait, picks }: { trait: string; picks: Pick[] }) {
  const chosen = useTrait<string[]>(trait);
  const { ask } = useActions();
  const toggle = (name: string, on: boolean) => {
    const kept = picks.filter((pick) => (pick.name === name ? on : chosen.includes(pick.name)));
    ask({ [trait]: kept.map((pick) => pick.name) });
  };
  return (
    <>
      {picks.map(({ name, hint, off }) => (
        <Tick
          key={name}
          label={name}
          hint={hint}
          on={chosen.includes(name)}
          disabled={off && !chosen.includes(name)}
          onChange={(on) => toggle(name, on)}
        />
      ))}
    </>
  );
}

export function Design({ locked }: { locked: boolean }) {
  const setup = usePanel<Setup>("setup");
  const rating = useTrait<string>("predict") === "rating";
  const shuffles = useTrait<string[]>("shuffles");
  const seeds = useTrait<number | number[]>("seeds");
  const { ask } = useActions();
  const predict = (what: string) =>
    ask(
      what === "rating"
        ? {
            predict: what,
            models: ["sasrec"],
            shuffles: shuffles.filter((name) => name !== "inputs"),
            curation: [],
          }
        : { predict: what, holdout: 1 },
    );
  return (
    <fieldset class="sl-design" disabled={locked} aria-label="Design">
      <Line label="Models">
        <Picks
          trait="models"
          picks={setup.models.map(({ name, missing, rates }) => ({
            name,
            hint: missing ? setup.install : undefined,
            off: missing || (rating && !rates),
          }))}
        />
        {setup.install && <span class="sl-muted">{setup.install}</span>}
      </Line>
      <Line label="Shuffles">
        <Picks
          trait="shuffles"
          picks={setup.shuffles.map((name) => ({
            name,
            hint: setup.meanings[name],
            off: rating && name === "inputs",
          }))}
        />
      </Line>
      <Line label="Curation">
        <Picks trait="curation" picks={CURATION.map((pick) => ({ ...pick, off: rating }))} />
        <span class="sl-muted">also run with these dropped, or kept if they were dropped</span>
      </Line>
      <Line label="Training">
        <Select trait="preset" label="Preset" options={setup.presets} />
        <Entry
          label="Seeds"
          size={3}
          range={[1, 100]}
          value={`${Array.isArray(seeds) ? seeds.length : seeds}`}
          onCommit={(text) => text && ask({ seeds: Number(text) })}
        />
        <Toggle trait="refit" label="Train again with validation" />
        {setup.rated && !setup.install && (
          <Choice
            label="Predict"
            value={rating ? "rating" : "item"}
            options={[
              ["item", "next item"],
              ["rating", "ratings"],
            ]}
            onChange={predict}
          />
        )}
      </Line>
      <Line label="Scoring">
        {rating ? <Whole trait="holdout" label="Last events" range={[1, 100]} /> : <Scoring />}
      </Line>
    </fieldset>
  );
}

function Scoring() {
  const settings = useTrait<object>("settings");
  const { k, negatives, mask_seen } = { ...usePanel<Setup>("setup").scoring, ...settings };
  const { ask } = useActions();
  const change = (changes: object) => ask({ settings: { ...settings, ...changes } });
  const sampled = negatives ?? SAMPLED;
  const mask = (
    <Tick label="Mask seen items" on={mask_seen} onChange={(on) => change({ mask_seen: on })} />
  );
  const lists = Object.entries(settings).filter(([, value]) => Array.isArray(value));
  if (lists.length) {
    const words = lists.map(
      ([name, all]) => `${name}: ${all.map((each: unknown) => each ?? "all items").join(", ")}`,
    );
    return (
      <>
        <span>{words.join(" · ")}</span>
        {mask}
      </>
    );
  }
  return (
    <>
      <Entry
        label="Top"
        size={3}
        range={[1, 1000]}
        value={`${k}`}
        onCommit={(text) => text && change({ k: Number(text) })}
      />
      <Choice
        label="among"
        value={negatives ? "sampled" : "all"}
        options={[
          ["all", "all items"],
          ["sampled", `${sampled} sampled items`],
        ]}
        onChange={(to) => change({ negatives: to === "all" ? null : sampled })}
      />
      {mask}
    </>
  );
}
