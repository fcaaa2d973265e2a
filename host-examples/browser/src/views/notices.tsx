// The events that the scheduler did not simply take as given.
import { seek } from "../control";
import { Card, type SideProps } from "../parts";
import { capitalised, clock, count } from "../words";

export function IgnoredEvents({ side: { notices } }: SideProps) {
  if (!notices.length) return null;
  return (
    <Card title="Ignored events" class="ignored" note="So far, with the latest of each kind">
      <ul class="decisions">
        {notices.map(
          ({ latest: { reason, ignored, message }, count: times, at_ms, is_mistake }) => (
            <li key={reason}>
              <span class={is_mistake ? "badge bad" : "badge"}>
                {ignored ? "ignored" : "noted"}
              </span>
              <span>
                <code>{reason}</code>, {count(times, "time")}, last before{" "}
                <button type="button" class="link" onClick={() => seek(at_ms)}>
                  {clock(at_ms, true)}
                </button>
              </span>
              <div class="detail">
                {capitalised(message)}.{is_mistake && " This points to a fault in the host."}
              </div>
            </li>
          ),
        )}
      </ul>
    </Card>
  );
}
