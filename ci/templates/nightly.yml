# Copy to .github/workflows/. Each machine of the matrix measures by itself; one job then adds their
# files to the history, which is kept as CSV on the branch perfrig-history.
name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

concurrency: nightly

permissions:
  contents: read

jobs:
  measure:
    strategy:
      fail-fast: false
      matrix:
        # Add a label for each kind of machine. Runners of your own are far quieter than shared ones.
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      # Counting CPU-wide needs root.
      - run: sudo ci/nightly strategies benchmarks checks
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: runs-${{ matrix.runner }}
          path: reports/out/nightly/runs

  # The guests' kernels and Linux's metric files are Debian's packages. The stages `compilers` and
  # `debians` would also need micromamba and a privileged container.
  test:
    strategy:
      fail-fast: false
      matrix:
        stage: [guests, suites, presets, fuzz, analyzer]
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 300
    steps:
      - run: apt-get update && apt-get install -y git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && ci/nightly ${{ matrix.stage }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: runs-${{ matrix.stage }}
          path: reports/out/nightly/runs
          if-no-files-found: ignore

  track:
    needs: [measure, test]
    # One machine's bad night does not cost the others theirs.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    env:
      PERFRIG_NIGHTLY: reports/out/nightly
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: runs-*
          merge-multiple: true
          path: reports/out/nightly/runs
      - name: Fetch the history
        run: |
          mkdir -p "$PERFRIG_NIGHTLY/runs"
          branch=$(git ls-remote origin refs/heads/perfrig-history)
          if [ -n "$branch" ]; then
            git fetch --depth 1 origin perfrig-history:perfrig-history
            git show perfrig-history:history.csv >"$PERFRIG_NIGHTLY/runs/history.csv"
          fi
      - id: track
        run: ci/nightly track
      - name: Keep the history
        if: ${{ !cancelled() && steps.track.outcome != 'skipped' }}
        run: |
          build/perfrig track export --db "$PERFRIG_NIGHTLY/history.db" --csv history.csv
          tree=$(printf '100644 blob %s\thistory.csv\n' "$(git hash-object -w history.csv)" | git mktree)
          parent=$(git rev-parse --quiet --verify perfrig-history || true)
          commit=$(git -c user.name=nightly -c user.email=nightly@invalid \
            commit-tree "$tree" ${parent:+-p "$parent"} -m "Add the night of $(date -u +%F)")
          git push origin "$commit:refs/heads/perfrig-history"
          cat "$PERFRIG_NIGHTLY/site/summary.md" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: site
          path: reports/out/nightly/site
