#!/bin/sh
# rustdoc's JSON is unstable. Set for all of cargo, this variable would rebuild the dependencies.
RUSTC_BOOTSTRAP=1 exec rustdoc "$@"
