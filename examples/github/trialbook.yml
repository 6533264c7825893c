# Copy this file to .github/workflows/trialbook.yml. It expects:
# - trialbook among the project's devDependencies, with a package-lock.json
# - a repository secret ANTHROPIC_API_KEY
# - Settings > Pages > Source set to "GitHub Actions"
name: Trialbook

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

# A new push to a pull request stops the trials of the last one. Runs on a branch take turns.
concurrency:
  group: trialbook-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  # The host and the model are pinned, so that a change in results comes from the harness.
  HOST: claude-code
  HOST_PACKAGE: "@anthropic-ai/claude-code@2.1.358"
  MODEL: sonnet
  TRIALS: 10
  # These two caps apply to each shard.
  MAX_SESSIONS: 200
  MAX_COST: 20
  MIN_PASS_RATE: 0.8
  # The "content" folder of trialbook.jsonc.
  CONTENT: .trialbook/content
  HISTORY_BRANCH: trialbook-history
  HISTORY_RUNS: 200

jobs:
  # This job has no secret and starts no host. It is all that runs for a fork.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          # A fixture may be a commit of this repository.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npx --no -- trialbook validate
      - run: npx --no -- trialbook verify

  trials:
    needs: check
    # GitHub gives no secrets to forks or to Dependabot.
    if: >-
      github.actor != 'dependabot[bot]' &&
      (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - name: Install the host
        run: npm install --global "$HOST_PACKAGE"
      - name: Build the harness
        if: hashFiles('atlante.json*') != ''
        run: npx --no -- trialbook build
      - name: Run this shard's trials
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          # Empty except on a pull request, whose harness is compared with that of its base.
          AGAINST: ${{ github.event.pull_request.base.sha }}
        # Exit status 1 means that a trial failed, which is for the gate to judge.
        run: |
          npx --no -- trialbook eval --host "$HOST" --model "$MODEL" --trials "$TRIALS" \
            --max-sessions "$MAX_SESSIONS" --max-cost "$MAX_COST" \
            --shard "$SHARD" --out "$RUNNER_TEMP/shard" ${AGAINST:+--against "$AGAINST"} || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        # Trials that were paid for are kept, however the job ended.
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  gate:
    needs: trials
    if: ${{ !cancelled() && needs.trials.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      merged: ${{ steps.merge.outputs.merged }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Merge the shards and apply the gates
        id: merge
        env:
          AGAINST: ${{ github.event.pull_request.base.sha }}
        run: |
          status=0
          npx --no -- trialbook merge "$RUNNER_TEMP"/shards/* --out "$RUNNER_TEMP/result/runs" \
            --min-pass-rate "$MIN_PASS_RATE" ${AGAINST:+--fail-on-regression} \
            --junit "$RUNNER_TEMP/result/junit.xml" --summary "$GITHUB_STEP_SUMMARY" || status=$?
          if [ -f "$RUNNER_TEMP/result/junit.xml" ]; then echo "merged=true" >> "$GITHUB_OUTPUT"; fi
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.merge.outputs.merged == 'true' }}
        with:
          name: result
          path: ${{ runner.temp }}/result
          include-hidden-files: true
          overwrite: true

  # A run that failed the gate belongs in the history too.
  publish:
    needs: gate
    if: ${{ !cancelled() && needs.gate.outputs.merged == 'true' && github.ref == 'refs/heads/main' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      # This job can push, so it runs no package's install script.
      - run: npm ci --ignore-scripts
      - uses: actions/download-artifact@v5
        with:
          name: result
          path: ${{ runner.temp }}/result
      - name: Add the run to the history
        env:
          GIT_AUTHOR_NAME: github-actions[bot]
          GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
        run: |
          mkdir -p "$CONTENT/runs"
          parent=$(git ls-remote origin "refs/heads/$HISTORY_BRANCH" | cut -f 1)
          if [ -n "$parent" ]; then
            git fetch --depth 1 origin "$HISTORY_BRANCH"
            git archive "$parent" | tar -x -C "$CONTENT/runs"
          fi
          cp -R "$RUNNER_TEMP/result/runs/." "$CONTENT/runs"
          npx --no -- trialbook prune --keep "$HISTORY_RUNS" --yes
          # The branch holds the runs alone, so it is committed through an index of its own.
          export GIT_INDEX_FILE="$RUNNER_TEMP/history.index"
          export GIT_COMMITTER_NAME="$GIT_AUTHOR_NAME" GIT_COMMITTER_EMAIL="$GIT_AUTHOR_EMAIL"
          git --work-tree "$CONTENT/runs" add --all --force
          commit=$(git commit-tree "$(git write-tree)" ${parent:+-p "$parent"} -m "Add the run of $GITHUB_SHA")
          git push origin "$commit:refs/heads/$HISTORY_BRANCH"
      - uses: actions/configure-pages@v5
        id: pages
      - name: Build the site
        env:
          BASE_PATH: ${{ steps.pages.outputs.base_path }}
        run: npx --no -- trialbook site --out "$RUNNER_TEMP/site" --base "$BASE_PATH/"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site
      - uses: actions/deploy-pages@v4
        id: deploy
