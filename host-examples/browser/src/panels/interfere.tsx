// Doing things to the run, and undoing them.
import { Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { act, failOldestTask, seek, undo } from "../control";
import { forkOf, Form, Notice, type SideProps } from "../parts";
import type { FaultKind, NodeId } from "../../generated/protocol";
import { startAgain } from "../sources";
import { playing } from "../state";
import { action, clock, SIDE_NAMES } from "../words";
import { ChangeForm } from "./settings";

const SLOWER_BY = 10;
const RESTART_S = 10;

function strike(fault: FaultKind, for_s: number | null = null): void {
  act({ intervene: { fault: { fault, for_s } } });
}

export function NodeButtons({ node: id }: { node: NodeId }) {
  const node = Number(id);
  return (
    <div class="buttons">
      <button type="button" onClick={() => strike({ kind: "node_outage", node })}>
        Kill
      </button>
      <button type="button" onClick={() => strike({ kind: "slow_node", node, factor: SLOWER_BY })}>
        Slow {SLOWER_BY}×
      </button>
      <button type="button" onClick={() => act({ intervene: { heal: { node } } })}>
        Heal
      </button>
    </div>
  );
}

export function Interfere(props: SideProps) {
  const { side, index, about, frame } = props;
  const [chosen, choose] = useState("");
  const lane = side.nodes.find(({ id }) => String(id) === chosen) ?? side.nodes[0];
  const hasTask = lane?.tasks.some(({ progress }) => progress !== "done");
  const forkMs = forkOf(frame)?.at_ms ?? 0;
  if (!side.metrics) {
    return (
      <p class="quiet">A recording cannot be changed. Fork it, and interfere with the fork.</p>
    );
  }
  return (
    <>
      {frame.now_ms < forkMs ? (
        <Notice action={["Go there", () => seek(forkMs)]}>
          The fork begins at {clock(forkMs)}, so what you do now changes both sides.
        </Notice>
      ) : (
        <p class="quiet">
          What you do happens now, and can be undone below.
          {frame.sides.length > 1 && " A setting or a failed task changes only the chosen side."}
        </p>
      )}
      {lane && (
        <div class="group">
          <h2>Nodes</h2>
          <div class="fields">
            <label>
              Node
              <select
                value={String(lane.id)}
                onChange={(event) => choose(event.currentTarget.value)}
              >
                {side.nodes.map(({ id }) => (
                  <option key={id}>{id}</option>
                ))}
              </select>
            </label>
            <NodeButtons node={lane.id} />
          </div>
          <button
            type="button"
            disabled={!hasTask && !playing.value}
            onClick={() => failOldestTask(lane.id, index)}
          >
            Fail its oldest task
          </button>
        </div>
      )}
      <Form
        titled
        label="A burst of loads"
        onSubmit={(field) =>
          strike({
            kind: "load_burst",
            group: field("group") || null,
            segments: Number(field("loads")),
            probability: 1,
          })
        }
      >
        <div class="fields">
          <label>
            Loads
            <input name="loads" type="number" min={1} max={100_000} required defaultValue="50" />
          </label>
          <label>
            Into
            <select name="group">
              <option value="">all</option>
              {about.groups.map((group) => (
                <option key={group}>{group}</option>
              ))}
            </select>
          </label>
          <button>Add burst</button>
        </div>
      </Form>
      <Form
        titled
        label="The leader"
        onSubmit={(field) =>
          strike({ kind: "leader_restart", leftovers_last_s: Number(field("linger")) }, RESTART_S)
        }
      >
        <div class="fields">
          <label>
            Its jobs linger (s)
            <input name="linger" type="number" min={0} max={86_400} required defaultValue="60" />
          </label>
          <button>Restart the leader</button>
        </div>
      </Form>
      <ChangeForm
        {...props}
        first="setting"
        verb="Apply"
        onChange={(configure) => act({ intervene: { configure } }, index)}
      />
      {about.kind === "scenario" && (
        <Form
          titled
          label="Another run"
          onSubmit={(field) => startAgain(field("seed"), field("policy"))}
        >
          <div class="fields">
            <label>
              Seed
              <input name="seed" inputMode="numeric" required defaultValue={about.seed} />
            </label>
            <label class="wide">
              Policy
              <select name="policy">
                {[...new Set([about.preset, ...about.presets])].map((preset) => (
                  <option key={preset}>{preset}</option>
                ))}
              </select>
            </label>
          </div>
          <button>Start again from 0:00</button>
        </Form>
      )}
      <Script {...props} />
    </>
  );
}

function Script({ frame: { script, sides } }: SideProps) {
  if (!script.length) return null;
  return (
    <div class="group done">
      <h2>What you did</h2>
      <ul class="rows script" aria-label="What you did">
        {script.toReversed().map((it) => (
          <li key={it.id}>
            <button type="button" class="link" onClick={() => seek(it.at_ms)}>
              {clock(it.at_ms)}
            </button>
            <span>
              {action(it.act)}
              {sides.length > 1 &&
                "intervene" in it.act &&
                ` (${SIDE_NAMES[it.side ?? -1] ?? "both sides"})`}
              {it.refusal && <span class="quiet">. No effect: {it.refusal}.</span>}
            </span>
            <button
              type="button"
              class="icon"
              aria-label={`Undo: ${action(it.act)}`}
              onClick={() => undo(it.id)}
            >
              <Undo2 />
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}
