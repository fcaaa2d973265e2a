// Choosing a change of policy: a preset, one setting, or StarRocks' own statement.
import { useState } from "preact/hooks";
import { afterwards } from "../control";
import { call } from "../engine";
import { Choices, Form, type SideProps } from "../parts";
import type { Settings } from "../../generated/protocol";

const EXAMPLE = 'ADMIN SET FRONTEND CONFIG ("lake_compaction_max_tasks" = "32");';

type Way = "preset" | "setting" | "sql";

export function ChangeForm(
  props: SideProps & { first: Way; verb: string; onChange: (changes: Settings) => void },
) {
  const { about, frame, side, verb, onChange } = props;
  const [way, setWay] = useState(props.first);
  const [key, setKey] = useState(frame.settings[0]?.key);
  const setting = frame.settings.find((it) => it.key === key);
  const submit = (field: (name: string) => string) => {
    if (way === "preset") return onChange({ preset: field("preset") });
    if (way === "setting") return onChange({ [field("key")]: field("value") });
    afterwards(async () => onChange(JSON.parse(await call("readSql", field("sql"))) as Settings));
  };
  const others = about.presets.filter((preset) => preset !== side.policy);
  return (
    <Form titled label="Change the policy" onSubmit={submit}>
      <Choices<Way>
        label="What to change"
        class="segments"
        options={[
          ["preset", "Preset"],
          ["setting", "Setting"],
          ["sql", "SQL"],
        ]}
        value={way}
        onChange={setWay}
      />
      {way === "preset" && (
        <label>
          Instead of {side.policy}
          <select name="preset">
            {others.toReversed().map((preset) => (
              <option key={preset}>{preset}</option>
            ))}
          </select>
        </label>
      )}
      {way === "setting" && setting && (
        <>
          <label>
            Name
            <select name="key" value={key} onChange={(event) => setKey(event.currentTarget.value)}>
              {frame.settings.map((it) => (
                <option key={it.key}>{it.key}</option>
              ))}
            </select>
          </label>
          <p class="quiet">{setting.meaning.replaceAll("`", "")}</p>
          <label key={key}>
            New value (now {setting.value || "empty"})
            {setting.choices.length ? (
              <select name="value">
                {setting.choices.map((choice) => (
                  <option key={choice}>{choice}</option>
                ))}
              </select>
            ) : (
              <input name="value" autocomplete="off" />
            )}
          </label>
        </>
      )}
      {way === "sql" && (
        <label>
          Statement
          <textarea name="sql" rows={3} spellcheck={false} defaultValue={EXAMPLE} />
        </label>
      )}
      <button class="primary">{verb}</button>
    </Form>
  );
}
