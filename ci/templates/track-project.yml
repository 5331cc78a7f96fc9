# Tracks your own project's benchmarks night by night. Copy it to .github/workflows/, and edit the
# two places marked EDIT. The history is kept as CSV on the branch perfrig-history. To accept a
# regression, commit the perfrig-accepted.csv that `perfrig track accept` writes.
name: performance

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

concurrency: perfrig-history

permissions:
  contents: write

env:
  # EDIT: where you get perfrig, and the full id of the commit that you trust.
  PERFRIG_REPOSITORY: https://example.invalid/perfrig.git
  PERFRIG_COMMIT: "0000000000000000000000000000000000000000"

jobs:
  track:
    # A runner of your own is far quieter. Shared ones also differ in their CPU, and each kind of
    # machine has its own series.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4

      - name: Install perfrig
        run: |
          git clone --quiet "$PERFRIG_REPOSITORY" "$RUNNER_TEMP/perfrig"
          git -C "$RUNNER_TEMP/perfrig" checkout --quiet "$PERFRIG_COMMIT"
          "$RUNNER_TEMP/perfrig/scripts/run" --version
          echo "$RUNNER_TEMP/perfrig/build" >>"$GITHUB_PATH"

      # EDIT: build, and write any files that `perfrig track add` reads into the folder results.
      - name: Measure
        run: |
          mkdir -p "$RUNNER_TEMP/results"
          cmake -S . -B build -DCMAKE_BUILD_TYPE=Release
          cmake --build build --parallel
          build/benchmarks --benchmark_repetitions=5 --benchmark_out="$RUNNER_TEMP/results/benchmarks.json"
          # hyperfine --warmup 3 --export-json "$RUNNER_TEMP/results/tool.json" 'build/tool input'
          # perfrig stat -j -r 5 -o "$RUNNER_TEMP/results/counts.json" build/tool input

      - name: Fetch the history
        run: |
          branch=$(git ls-remote origin refs/heads/perfrig-history)
          if [ -n "$branch" ]; then
            git fetch --quiet --depth 12 origin perfrig-history:perfrig-history
            git show perfrig-history:history.csv >"$RUNNER_TEMP/history.csv"
            perfrig track add --db "$RUNNER_TEMP/history.db" "$RUNNER_TEMP/history.csv"
          fi

      - name: Add tonight, and keep the history
        run: |
          perfrig track add --db "$RUNNER_TEMP/history.db" --this-machine --commit "$GITHUB_SHA" \
            --date now "$RUNNER_TEMP"/results/*
          perfrig track export --db "$RUNNER_TEMP/history.db" --csv "$RUNNER_TEMP/history.csv"
          blob=$(git hash-object -w "$RUNNER_TEMP/history.csv")
          tree=$(printf '100644 blob %s\thistory.csv\n' "$blob" | git mktree)
          parent=$(git rev-parse --quiet --verify refs/heads/perfrig-history || true)
          commit=$(git -c user.name=nightly -c user.email=nightly@invalid \
            commit-tree "$tree" ${parent:+-p "$parent"} -m "Add the night of $(date -u +%F)")
          git update-ref refs/heads/perfrig-history "$commit"
          git push --quiet origin refs/heads/perfrig-history

      - name: Check
        run: |
          status=0
          perfrig track check --db "$RUNNER_TEMP/history.db" --max-age 1 --expect-commit "$GITHUB_SHA" \
            --out "$RUNNER_TEMP/site" --markdown "$RUNNER_TEMP/site/summary.md" || status=$?
          cat "$RUNNER_TEMP/site/summary.md" >>"$GITHUB_STEP_SUMMARY"
          # A noisy series needs 12 nights. After those, a check without a verdict fails the job.
          if [ "$status" = 77 ] && [ "$(git rev-list --count refs/heads/perfrig-history)" -lt 12 ]; then
            echo "::warning::The history is too short for a verdict."
            status=0
          fi
          exit "$status"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: performance
          path: |
            ${{ runner.temp }}/site
            ${{ runner.temp }}/history.db
