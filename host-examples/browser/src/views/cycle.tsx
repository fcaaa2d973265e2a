// The next cycle, laid open: what goes in, how it is narrowed down, and what comes out.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { pause, step } from "../control";
import {
  Ask,
  Card,
  countOf,
  Facts,
  Mark,
  nameOf,
  percent,
  STATUSES,
  type SideProps,
} from "../parts";
import type { PartitionId, Start, Status } from "../../generated/protocol";
import { IgnoredEvents } from "./notices";
import * as state from "../state";
import { capitalised, bytes, clock, count, number, overshoot, slotsUsed, span } from "../words";

const DECISIONS_SHOWN = 60;
const TABLETS_SHOWN = 12;

/** Each stage of the funnel, and the statuses of those that get no further. */
const STAGES: [string, Status[]][] = [
  ["Tracked", ["below_threshold", "running", "disabled", "dropped"]],
  ["Eligible", ["cooling_down", "blocked"]],
  ["Ordered", ["waiting_for_slots"]],
  ["Started", []],
];

export function Cycle(props: SideProps) {
  return (
    <div class="cycle">
      <Input {...props} />
      {props.side.cycle?.is_recorded ? (
        <Card title="Who gets a turn">
          <p class="quiet">
            That was up to {props.side.policy}. A recording does not hold its queue.
          </p>
        </Card>
      ) : (
        <Funnel {...props} />
      )}
      <Output {...props} />
      <IgnoredEvents {...props} />
    </div>
  );
}

function Input({ side, index, catalog, frame }: SideProps) {
  const showSnapshot = () => {
    pause();
    state.side.value = index;
    state.dialog.value = "snapshot";
  };
  const alive = side.nodes.filter(({ dead }) => !dead).length;
  return (
    <Card title="What goes in">
      <Facts
        facts={[
          ["Time", clock(frame.now_ms, true)],
          ["Policy", side.policy],
          ["Partitions", number(catalog.length)],
          ["Due from score", number(side.threshold)],
          ["Nodes alive", `${alive} of ${side.nodes.length}`],
          ["Slots after it", slotsUsed(side.slots)],
          ["Jobs can start", side.standstill ? "No" : "Yes"],
        ]}
      />
      {overshoot(side.slots) && <p class="note">{overshoot(side.slots)}</p>}
      <button type="button" onClick={showSnapshot}>
        Show the snapshot
      </button>
    </Card>
  );
}

function Funnel({ side, index, catalog }: SideProps) {
  const reaching = (stage: number) =>
    catalog.length - countOf(side, ...STAGES.slice(0, stage).flatMap(([, lost]) => lost));
  const queue = side.cycle?.queue ?? [];
  return (
    <Card title="Who gets a turn">
      <ol class="funnel">
        {STAGES.map(([name, lost], stage) => (
          <li key={name}>
            <span>{name}</span>
            <span class="track">
              {reaching(stage) > 0 && (
                <span class="stage" style={{ width: percent(reaching(stage), catalog.length) }} />
              )}
            </span>
            <b>{number(reaching(stage))}</b>
            <span class="lost">
              {lost
                .filter((status) => countOf(side, status))
                .map((it) => `− ${number(countOf(side, it))} ${STATUSES[it].label.toLowerCase()}`)
                .join("   ")}
            </span>
          </li>
        ))}
      </ol>
      {queue.length > 0 && (
        <table>
          <caption>The head of the queue</caption>
          <thead>
            <tr>
              {["Partition", "Average", "Highest", "Tablets"].map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {queue.map(({ partition, name, status, scores, tablets }) => (
              <tr key={partition}>
                <td>
                  <Ask about={{ partition }} side={index}>
                    <Mark status={status} /> {name ?? `partition ${partition}`}
                    <span class="unseen">, {STATUSES[status].label}</span>
                  </Ask>
                </td>
                <td>{scores && number(scores.avg)}</td>
                <td>{scores && number(scores.max)}</td>
                <td>{tablets}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Card>
  );
}

function Output({ side, index, catalog }: SideProps) {
  const { polls = [], meanings = {} } = side.cycle ?? {};
  const [showsAll, setShowsAll] = useState(false);
  const rows: [verb: string, partition: PartitionId, detail: ComponentChildren][] = [];
  const why = (reason: string) => meanings[reason] ?? reason;
  for (const poll of polls) {
    for (const it of poll.aborts) rows.push(["abort", it.partition, `Job ${it.txn}: ${it.error}`]);
    for (const it of poll.cancels) rows.push(["cancel", it.partition, capitalised(why(it.reason))]);
    for (const { partition, txn, partial } of poll.commits) {
      rows.push(["commit", partition, `Job ${txn}: ${partial ? "some" : "all"} tablets are done`]);
    }
    for (const { partition, txn, ending } of poll.retries ?? []) {
      rows.push(["retry", partition, `Job ${txn}: its ${ending} did not get through`]);
    }
    for (const it of poll.starts) rows.push(["start", it.partition, <Tasks {...it} />]);
    for (const { partition, until_ms, reason } of poll.delays) {
      const until = clock(until_ms + side.clock_offset_ms, true);
      const detail = `No job for ${span(until_ms - poll.now_ms)}, until ${until}: ${why(reason)}`;
      rows.push(["deadline", partition, detail]);
    }
    for (const it of poll.skips) rows.push(["skip", it.partition, capitalised(why(it.reason))]);
    for (const { partition, reason, node } of poll.alerts) {
      rows.push([
        "alert",
        partition,
        `${capitalised(why(reason))}${node === null ? "" : ` (node ${node})`}`,
      ]);
    }
    for (const partition of poll.forgets) rows.push(["forget", partition, "It was dropped"]);
  }
  return (
    <Card title="What comes out" class="output" note={count(rows.length, "decision")}>
      {rows.length === 0 && (
        <>
          <p class="quiet">
            {side.standstill
              ? `Nothing can start: ${side.standstill}.`
              : "This cycle decides nothing."}
          </p>
          <button type="button" onClick={() => step("next_decision")}>
            Find a cycle that decides something
          </button>
        </>
      )}
      <ul class="decisions">
        {(showsAll ? rows : rows.slice(0, DECISIONS_SHOWN)).map(
          ([verb, partition, detail], place) => (
            <li key={place}>
              <span class={`badge ${verb}`}>{verb}</span>
              <Ask about={{ partition }} side={index}>
                {nameOf(catalog, partition)}
              </Ask>
              <div class="detail">{detail}</div>
            </li>
          ),
        )}
      </ul>
      {rows.length > DECISIONS_SHOWN && (
        <button type="button" onClick={() => setShowsAll(!showsAll)}>
          {showsAll
            ? `Show only the first ${DECISIONS_SHOWN}`
            : `Show the other ${number(rows.length - DECISIONS_SHOWN)}`}
        </button>
      )}
    </Card>
  );
}

function Tasks({ tasks, bytes: size, aggregator }: Start) {
  return (
    <ul class="tablets" aria-label="Tablets by node">
      {size != null && <li>{bytes(size)} to read</li>}
      {aggregator != null && <li>One call, through node {aggregator}</li>}
      {tasks.map(({ node, tablets }) => (
        <li key={node}>
          <b>node {node}</b> {tablets.slice(0, TABLETS_SHOWN).join(", ")}
          {tablets.length > TABLETS_SHOWN && ` and ${tablets.length - TABLETS_SHOWN} more`}
        </li>
      ))}
    </ul>
  );
}
