// What StarRocks' exports show to be wrong.
import { Ask, Card, Facts, nameOf, type SideProps } from "../parts";
import type { Finding, Report } from "../protocol";

const PARTITIONS_SHOWN = 6;

export function Diagnosis(props: SideProps & { report: Report }) {
  const { cluster, findings, warnings, missing, assumptions } = props.report;
  const lists: [string, string[]][] = [
    ["Warnings", warnings],
    ["Not given", missing.map(({ sql, effect }) => `${sql} ${effect}`)],
    ["Assumed", assumptions],
  ];
  return (
    <div class="diagnosis">
      <Card title="As exported" class="totals">
        <Facts
          facts={[
            ["Version", cluster.version],
            ["Time", cluster.now],
            ["Nodes alive", `${cluster.nodes_alive} of ${cluster.nodes}`],
            ["Slots used", `${cluster.slots_used} of ${cluster.slots_limit}`],
            ["Findings", findings.length || "None"],
          ]}
        />
      </Card>
      {findings.map((finding) => (
        <FindingCard {...props} key={finding.title} finding={finding} />
      ))}
      {lists
        .filter(([, lines]) => lines.length)
        .map(([title, lines]) => (
          <Card key={title} title={title}>
            <Points lines={lines} />
          </Card>
        ))}
    </div>
  );
}

function FindingCard({ finding, catalog }: SideProps & { finding: Finding }) {
  const { title, severity, evidence, advice, sql, fe_conf, partitions } = finding;
  const conf = fe_conf.length ? ["# fe.conf", ...fe_conf] : [];
  return (
    <Card title={title} class="finding" note={<span class={`badge ${severity}`}>{severity}</span>}>
      <Points lines={evidence} />
      <p class="advice">{advice}</p>
      {sql.length + conf.length > 0 && <pre>{[...sql, ...conf].join("\n")}</pre>}
      {partitions.length > 0 && (
        <p class="worst">
          <span>Ask why</span>
          {partitions.slice(0, PARTITIONS_SHOWN).map((partition) => (
            <Ask key={partition} about={{ partition }} side={0}>
              {nameOf(catalog, partition)}
            </Ask>
          ))}
        </p>
      )}
    </Card>
  );
}

function Points({ lines }: { lines: string[] }) {
  return (
    <ul class="points">
      {lines.map((line, place) => (
        <li key={place}>{line}</li>
      ))}
    </ul>
  );
}
