// What StarRocks' exports show to be wrong.
import { FilePlus } from "lucide-preact";
import type { Finding, Report } from "../../generated/protocol";
import { Ask, Card, Facts, nameOf, Notice, Points, type SideProps } from "../parts";
import { openAdditionAlone } from "../sources";
import { count, overshoot } from "../words";

const PARTITIONS_SHOWN = 6;

export function Diagnosis(props: SideProps & { report: Report }) {
  const { verdict, conclusion, cluster, findings, warnings, missing, assumptions } = props.report;
  const { added, description } = props.about;
  const slots = { used: cluster.slots_used, limit: cluster.slots_limit };
  return (
    <div class="diagnosis">
      {warnings.length > 0 && (
        <Notice bad>
          <b>The input has gaps, so a finding may be missing.</b>
          <Points lines={warnings} />
        </Notice>
      )}
      {missing.length > 0 && (
        <Notice>
          <details open={findings.length === 0}>
            <summary>
              <b>Not given: {count(missing.length, "result")}.</b> Drop or paste one to add it.
            </summary>
            <Points lines={missing.map(({ sql, effect }) => `${sql} ${effect}`)} />
          </details>
        </Notice>
      )}
      {added.length > 0 && (
        <Notice icon={<FilePlus />} action={["Open alone", openAdditionAlone]}>
          Added to the open exports: {added.join(", ")}.
        </Notice>
      )}
      <Card
        title={conclusion}
        class="totals"
        note={<span class={`badge ${verdict}`}>{verdict}</span>}
      >
        <Facts
          facts={[
            ["Version", cluster.version],
            ["Time", cluster.now],
            [
              "Nodes alive",
              cluster.nodes ? `${cluster.nodes_alive} of ${cluster.nodes}` : "Not given",
            ],
            ["Slots used", `${slots.used} of ${slots.limit}`],
            ["Findings", findings.length || "None"],
          ]}
        />
        {overshoot(slots) && <p class="note">{overshoot(slots)}</p>}
      </Card>
      {findings.map((finding, place) => (
        <FindingCard {...props} key={place} finding={finding} />
      ))}
      <Card title="Assumed">
        <Points lines={[...assumptions, `All after 0:00 is simulated. ${description}`]} />
      </Card>
    </div>
  );
}

function FindingCard({ finding, catalog }: SideProps & { finding: Finding }) {
  const { title, severity, evidence, advice, sql, fe_conf, partitions } = finding;
  const conf = fe_conf.length ? ["# fe.conf", ...fe_conf] : [];
  return (
    <Card
      title={title}
      class={`finding ${finding.code}`}
      note={<span class={`badge ${severity}`}>{severity}</span>}
    >
      <Points lines={evidence} />
      <p class="advice">{advice}</p>
      {sql.length + conf.length > 0 && <pre>{[...sql, ...conf].join("\n")}</pre>}
      {partitions.length > 0 && (
        <p class="worst">
          <span>Ask why</span>
          {partitions.slice(0, PARTITIONS_SHOWN).map((partition) => (
            <Ask key={partition} about={{ partition }} side={0} atMs={0}>
              {nameOf(catalog, partition)}
            </Ask>
          ))}
        </p>
      )}
    </Card>
  );
}
