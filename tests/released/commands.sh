#!/usr/bin/env bash
# The commands, flags and paths of the manual of release 0.1.0. `cargo xtask test released` runs this
# in an empty folder, with today's programs on the PATH and CHECKOUT set.
set -Eeuo pipefail
trap 'echo "line $LINENO of $0 failed: $BASH_COMMAND" >&2' ERR
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
exec >/dev/null
ln -s "$CHECKOUT"/{bindings,core,dist,docs,host-examples,tests} .

# `cargo run` starts the program that is built already, since a release build takes minutes.
cargo() {
  local package=lakepress
  [ "$1" = run ]
  while shift && [ "$1" != -- ]; do [ "$1" != -p ] || package=$2; done
  command cargo pkgid --manifest-path "$CHECKOUT/Cargo.toml" -p "$package"
  "$package" "${@:2}"
}

# The command line is accepted. For what runs without end, or for minutes.
accepts() { "$@" --help; }

shows() { grep -F -- "$1" || { echo "the output lacks: $1" >&2 && false; }; }

# Tries a command until the host and its nodes are up.
soon() {
  for _ in {1..600}; do "$@" 2>/dev/null && return || sleep 0.1; done
  "$@"
}

# Paths
ls bindings/component/wit/lakepress.wit dist/lakepress{.component.wasm,.wit} \
  dist/lakepress-*{.tgz,-py3-none-any.whl} host-examples/browser/stories \
  host-examples/native/examples/own_services.rs host-examples/python/scripts/benchmark \
  host-examples/simulator/scenarios/{held-out,hot-nodes.toml} host-examples/{cli,own-policy}/Cargo.toml \
  host-examples/python/pyproject.toml
for package in core component native simulator starrocks testkit wasmtime; do
  command cargo pkgid --manifest-path "$CHECKOUT/Cargo.toml" -p "lakepress-$package"
done

# README.md
accepts xtask test debugger
accepts xtask debugger
accepts xtask dist component debugger npm wheel
accepts cargo run --release -- compare
accepts cargo run --release -- tune skewed-tablets --goal p99 --threads 1
cargo run --release -- decide host-examples/cli/examples/cluster.json | shows "103 shop.orders.today"
lakepress explain host-examples/cli/examples/cluster.json clicks.today | shows waiting_for_slots
released_embed

# command.md, settings.md and snapshots.md
lakepress explain host-examples/cli/examples/cluster.json --set lake_compaction_max_tasks=8 | shows would_start
lakepress replay host-examples/cli/tests/frozen/trace-1.jsonl --policy max-first --show 3 >replay.txt
shows "73 of 79 polls match" <replay.txt
shows "The other policy would decide 7 of them differently" <replay.txt
lakepress decide - --json <tests/released/smallest.json | shows '"starts"'
echo '{"lake_compaction_max_tasks": 8}' >settings.json
lakepress config tests/released/smallest.json --describe
lakepress config --settings settings.json --policy starrocks-3.5 --json
(lakepress config --set max_task=64 2>&1 || true) | shows lake_compaction_max_tasks
lakepress schema
lakepress schema event
lakepress schema snapshot

# diagnose.md and exports.md
cp tests/exports/3.5/one-paste.txt cluster.txt
lakepress diagnose --sql | shows SHOW
lakepress diagnose cluster.txt tests/exports/3.5/fe.conf --all | shows "shop.customers.customers"
lakepress diagnose tests/exports/3.5/csv --set lake_compaction_max_tasks=64 | shows would_start
lakepress diagnose cluster.txt --starrocks-version 3.5.0 --policy starrocks-3.5 --json | shows '"findings"'
(lakepress diagnose cluster.txt --check || echo "status $?") | shows "status 4"
lakepress import cluster.txt --anonymize -o snapshot.json
lakepress explain snapshot.json 23798
lakepress simulate --from snapshot.json --load-every 10 --seconds 60

# simulator.md
lakepress simulate tests/released/evening.toml --policy adaptive --seed 2 --seconds 60 --check-laws --trace run.jsonl
lakepress replay run.jsonl
lakepress compare tests/released/evening.toml --seeds 1 --threads 1 --chart chart.svg \
  --policy starrocks-3.5 --policy starrocks-3.5+lake_compaction_max_tasks=64
lakepress stress --runs 2 --seed 1 | shows "2 passed, 0 failed"

# native-host.md and native-internals.md
accepts lakepress demo --kill-node --slow-node --kills 2 --seed 1 --until-compacted --lake kept --json
accepts lakepress serve --standby --listen 127.0.0.1:0 --trace serve.jsonl
accepts lakepress admin --lake lake cancel 1
accepts cargo run -p lakepress-serve-component -- --lake lake --component dist/lakepress.component.wasm
lakepress demo --seconds 3 --restart-leader --trace demo.jsonl
lakepress replay demo.jsonl
echo 'lake_compaction_score_selector_min_score = 5' >fe.conf
lakepress serve --lake lake --policy starrocks-3.5 --fe-conf fe.conf 2>serve.log &
lakepress node --lake lake --id 1 2>node-1.log &
lakepress node --lake lake --id 2 2>node-2.log &
lakepress write --lake lake --loads 20
soon lakepress admin --lake lake jobs
lakepress admin --lake lake partitions
lakepress admin --lake lake explain orders.today
lakepress admin --lake lake compact orders.yesterday
lakepress admin --lake lake snapshot | lakepress explain - --set lake_compaction_max_tasks=1
lakepress admin --lake lake trace --seconds 1 | lakepress replay -
lakepress admin --lake lake metrics >metrics.txt
for metric in max_score partitions jobs_running slots_used slots_limit starts_total gate_closed leftovers \
  nodes_alive nodes_dead refused_begins_total store_errors_total polls_total refused_events_total \
  vacuumed_files_total; do
  shows "lakepress_$metric " <metrics.txt
done
lakepress admin --lake lake sql 'ADMIN SET FRONTEND CONFIG ("lake_compaction_max_tasks" = "8")'
lakepress admin --lake lake set lake_compaction_max_tasks=-1 preset=max-first
released_own_services

# wasmtime.md and own-policy.md
released_sandbox
xtask component host-examples/own-policy --output busiest.wasm
cargo run --release -p lakepress-wasmtime -- host-examples/cli/examples/cluster.json \
  --seconds 1 --task-ms 100 --call-ms 60000 --memory-mib 64 | shows 103
cargo run --release -p lakepress-wasmtime -- host-examples/cli/examples/cluster.json --component busiest.wasm \
  --seconds 1 | shows 201

# testing.md and performance.md
cargo run -p conformance -- --trace run.jsonl tests/vectors/3.5/random_01.jsonl | shows "1 passed"
for host in js python wasmtime; do accepts cargo run -p conformance -- --host $host tests/vectors; done
accepts cargo run --release -p bench --features wasm -- --json --rounds 1

# python.md, in a folder of its own since its lake has the same name as the native host's
mkdir lance && cd lance
python ../tests/released/python/scheduler.py
python ../tests/released/python/make_lake.py
lakepress-lance lake --dry-run | shows would_start
lakepress-lance lake/clicks.lance --trace run.jsonl | shows "30 -> 1"
lakepress replay run.jsonl
python ../tests/released/python/compact.py
lakepress-lance lake --interval 1s --workers 1 --set lake_compaction_max_tasks=2 --settings ../settings.json \
  --policy max-first --option target_rows_per_fragment=1000 --no-tiering --cleanup-older-than 7d --json --quiet |
  shows '"tables"'
accepts lakepress-lance lake --watch --dask tcp://127.0.0.1:8786 --verbose
