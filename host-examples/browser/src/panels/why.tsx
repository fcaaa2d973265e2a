// The core's explanation of a partition, a job or a node.
import { MousePointerClick } from "lucide-preact";
import { seek } from "../control";
import { Notice, originOf, type SideProps } from "../parts";
import { selected } from "../state";
import { clock } from "../words";
import { JobWhy } from "./why-job";
import { NodeWhy } from "./why-node";
import { PartitionWhy } from "./why-partition";

export function Why(props: SideProps) {
  const { about, frame, index } = props;
  if (!selected.value) return <Primer />;
  const isForecast =
    (about.kind === "exports" || about.kind === "snapshot") &&
    originOf(props, index) === "simulated";
  return (
    <>
      {isForecast && (
        <Notice action={frame.now_ms ? ["Back to 0:00", () => seek(0)] : undefined}>
          This is the simulation at {clock(frame.now_ms)}, not your cluster as given.
        </Notice>
      )}
      <Answer {...props} />
    </>
  );
}

function Answer(props: SideProps) {
  const [{ why, nodes }, selection] = [props.side, selected.value];
  if (!why || !selection) return null;
  const lane = "node" in selection && nodes.find(({ id }) => id === selection.node);
  if (lane) return <NodeWhy {...props} lane={lane} waiting={why.waiting} />;
  if (why.job) return <JobWhy {...props} job={why.job} partition={why.partition} />;
  if (why.partition) return <PartitionWhy {...props} it={why.partition} />;
  const name = Object.entries(selection).flat().join(" ");
  return <p class="quiet">At this moment the scheduler knows no {name}.</p>;
}

function Primer() {
  return (
    <>
      <p class="invitation">
        <MousePointerClick />
        Click any partition, node or job, and the scheduler explains it.
      </p>
      <h2>How compaction works</h2>
      <ol class="primer">
        <li>
          Every load adds small files to a partition's <b>tablets</b>. A tablet's <b>score</b>{" "}
          counts them, and high scores slow queries down.
        </li>
        <li>
          From the <b>threshold</b> on, a partition is due and joins the <b>queue</b>.
        </li>
        <li>
          In each <b>cycle</b> the scheduler starts <b>jobs</b> from the head of the queue, while{" "}
          <b>slots</b> are free. Each tablet takes one slot.
        </li>
        <li>
          The <b>nodes</b> merge the files. Once all have answered, the job is committed and the
          score drops.
        </li>
      </ol>
    </>
  );
}
