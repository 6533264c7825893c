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

# A new push to a pull request cancels its earlier run. On main, the current run finishes, and only the newest push waits.
concurrency:
  group: trialbook-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  HOST: claude-code
  HOST_PACKAGE: "@anthropic-ai/claude-code"
  HOST_VERSION: 2.1.358
  MODEL: sonnet
  # The most that one workflow run may spend, in US dollars and in sessions. Its shards share them.
  MAX_COST: 20
  MAX_SESSIONS: 400
  # Trials of each scenario, on main. A pull request runs as many as it takes to get an answer.
  TRIALS: 10
  # How many machines share those trials. Each runs four at once, so mind your provider's rate limit.
  SHARDS: 2
  # Trials run only when the harness has changed, or a file that matches these git pathspecs.
  # Add any other folder that holds your scenarios or fixtures.
  WATCHED: >-
    trialbook.json* atlante.json* eval/* *.eval.* *.hidden/* *CLAUDE*.md *AGENTS*.md *GEMINI.md skills/* .mcp.json
    .claude* .agents/* .codex/* .gemini/* .opencode/* opencode.json* .github/copilot-instructions.md
    .github/instructions/* .github/agents/* .github/skills/* .github/hooks/* .github/workflows/trialbook.yml
  # The "content" folder of trialbook.jsonc.
  CONTENT: .trialbook/content
  HISTORY_BRANCH: trialbook-history
  HISTORY_RUNS: 200
  # GitHub Pages takes a site of up to 1 GB. Older runs are left out of the site until it fits.
  MAX_SITE_KB: 900000
  # The site shows your code. Set this to true to deploy it even if the repository is private and its Pages site is public.
  PUBLISH_PRIVATE_CODE: false

jobs:
  # This job has no secret and starts no host.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      base: ${{ steps.changes.outputs.base }}
      # run, skip, or refuse when the harness has changed and there is no key to test it with.
      trials: ${{ steps.changes.outputs.trials }}
      shards: ${{ steps.changes.outputs.shards }}
    steps:
      - uses: actions/checkout@v6
        with:
          # A fixture may be a commit of this repository.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci
      - if: hashFiles('atlante.json*') != ''
        run: npx --no -- trialbook build
      - run: npx --no -- trialbook validate
      - run: npx --no -- trialbook verify
      # A step, because a "paths" filter would leave a required check waiting for ever.
      - name: Look for changes to the harness and the scenarios
        id: changes
        env:
          # GitHub gives no secrets to forks or to Dependabot.
          HAS_SECRETS: >-
            ${{ github.actor != 'dependabot[bot]' &&
            (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository) }}
        run: |
          case "$GITHUB_EVENT_NAME" in
            # GitHub checks out the pull request merged into its base, which is the first parent.
            pull_request) base=$(git rev-parse --short HEAD^1) ;;
            # The last commit whose run is in the history.
            push) base=$(git log -1 --format=%s --ignore-missing "origin/$HISTORY_BRANCH" -- | sed 's/.* //') ;;
            *) base= ;;
          esac
          # Trialbook compares the harnesses themselves, so an import, a plugin or a deleted file counts wherever it lies.
          has_same_harness() {
            npx --no -- trialbook eval --against "$base" --until-settled --dry-run \
              --host "$HOST" --model "$MODEL" --max-sessions "$MAX_SESSIONS" > "$RUNNER_TEMP/plan" 2>&1 ||
              { cat "$RUNNER_TEMP/plan"; return 1; }
            grep --quiet '\[same-harness\]' "$RUNNER_TEMP/plan"
          }
          read -r -a watched <<< "$WATCHED"
          trials=skip
          if [ "$HAS_SECRETS" = true ]; then
            if [ -z "$base" ] || ! git diff --quiet "$base" HEAD -- "${watched[@]}" || ! has_same_harness; then trials=run; fi
          elif [ "$GITHUB_EVENT_NAME" = pull_request ] && ! has_same_harness; then
            trials=refuse
          fi
          shards=$(seq --separator , "$SHARDS")
          printf 'base=%s\ntrials=%s\nshards=[%s]\n' "$base" "$trials" "$shards" | tee -a "$GITHUB_OUTPUT"

  # A pull request chooses each trial by the results so far, so only the fixed trials of main are spread over machines.
  shard:
    needs: check
    if: needs.check.outputs.trials == 'run' && github.event_name != 'pull_request'
    strategy:
      # Trials that were paid for are kept, whatever becomes of another shard.
      fail-fast: false
      matrix:
        index: ${{ fromJSON(needs.check.outputs.shards) }}
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci
      - name: Install the host
        # npm 12 runs a package's install script only if it is allowed by name.
        run: npm install --global --allow-scripts="$HOST_PACKAGE" "$HOST_PACKAGE@$HOST_VERSION"
      # Without it, the agent could read the checkout, with the scenarios' answers. Ubuntu restricts the namespaces that it needs.
      - name: Install bubblewrap, which confines the agent
        if: runner.environment == 'github-hosted'
        run: |
          sudo apt-get update --quiet
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: hashFiles('atlante.json*') != ''
        run: npx --no -- trialbook build
      - name: Run this shard's trials
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          INDEX: ${{ matrix.index }}
        # Exit status 1 means that a trial failed. That is a result to publish, and no reason to fail the job.
        run: |
          npx --no -- trialbook eval --trials "$TRIALS" --shard "$INDEX/$SHARDS" --out "$RUNNER_TEMP/shard" \
            --host "$HOST" --model "$MODEL" --max-cost "$MAX_COST" --max-sessions "$MAX_SESSIONS" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.index }}
          path: ${{ runner.temp }}/shard
          include-hidden-files: true
          overwrite: true

  trials:
    needs: [check, shard]
    if: ${{ !cancelled() && needs.check.result == 'success' && needs.check.outputs.trials != 'skip' }}
    runs-on: ubuntu-latest
    timeout-minutes: 300
    outputs:
      answer: ${{ steps.answer.outputs.artifact-id }}
      report: ${{ steps.report.outputs.artifact-url }}
    steps:
      # GitHub would count a skipped job as passed.
      - name: Refuse a change to the harness that cannot be tested
        if: needs.check.outputs.trials == 'refuse'
        run: |
          echo "::error::This changes the harness, and has no key for trials. Review it, then push it to a branch of $GITHUB_REPOSITORY."
          exit 1
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci
      - name: Install the host
        if: github.event_name == 'pull_request'
        run: npm install --global --allow-scripts="$HOST_PACKAGE" "$HOST_PACKAGE@$HOST_VERSION"
      - name: Install bubblewrap, which confines the agent
        if: github.event_name == 'pull_request' && runner.environment == 'github-hosted'
        run: |
          sudo apt-get update --quiet
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - if: github.event_name == 'pull_request' && hashFiles('atlante.json*') != ''
        run: npx --no -- trialbook build
      - name: Compare the pull request with its base
        if: github.event_name == 'pull_request'
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BASE: ${{ needs.check.outputs.base }}
        run: |
          npx --no -- trialbook eval --against "$BASE" --until-settled --fail-on-regression \
            --host "$HOST" --model "$MODEL" --max-cost "$MAX_COST" --max-sessions "$MAX_SESSIONS" \
            --out "$RUNNER_TEMP/result/runs" --junit "$RUNNER_TEMP/result/junit.xml" --summary "$RUNNER_TEMP/summary.md"
      - uses: actions/download-artifact@v7
        if: github.event_name != 'pull_request'
        with:
          pattern: shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Merge the shards into one run
        if: github.event_name != 'pull_request'
        run: |
          npx --no -- trialbook merge "$RUNNER_TEMP"/shards/*/ \
            --out "$RUNNER_TEMP/result/runs" --junit "$RUNNER_TEMP/result/junit.xml" --summary "$RUNNER_TEMP/summary.md" ||
            [ $? -eq 1 ]
      # Trials that were paid for are kept, however the job ended.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: result
          path: ${{ runner.temp }}/result
          include-hidden-files: true
          overwrite: true
      - name: Write the job summary, and export the result as one HTML file
        id: export
        if: ${{ !cancelled() }}
        run: |
          [ -f "$RUNNER_TEMP/summary.md" ] || exit 0
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
          echo "summary=true" >> "$GITHUB_OUTPUT"
          # Either run of a comparison exports the whole of it.
          runs=("$RUNNER_TEMP"/result/runs/*/)
          npx --no -- trialbook export "${runs[0]}" --out "$RUNNER_TEMP/trialbook-$GITHUB_RUN_ATTEMPT.html"
      - uses: actions/upload-artifact@v7
        id: report
        if: ${{ !cancelled() && steps.export.outputs.summary == 'true' }}
        with:
          path: ${{ runner.temp }}/trialbook-${{ github.run_attempt }}.html
          archive: false
      - uses: actions/upload-artifact@v7
        id: answer
        if: ${{ !cancelled() && steps.export.outputs.summary == 'true' }}
        with:
          name: summary
          path: ${{ runner.temp }}/summary.md
          overwrite: true

  # The two jobs that can write to the repository run neither the agent nor any package.
  comment:
    needs: [check, trials]
    if: >-
      !cancelled() && needs.check.result == 'success' && github.actor != 'dependabot[bot]' &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        if: needs.trials.outputs.answer != ''
        with:
          name: summary
      - name: Post the answer, or update the earlier one
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
          WANTED: ${{ needs.check.outputs.trials }}
          REPORT: ${{ needs.trials.outputs.report }}
          MARK: <!-- trialbook -->
        run: |
          api() {
            curl --silent --show-error --fail-with-body --header "Authorization: Bearer $TOKEN" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1" "${@:2}"
          }
          id=
          for ((page = 1; ; page++)); do
            api "$NUMBER/comments?per_page=100&page=$page" > comments.json
            id=$(jq 'first(.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK)))).id' comments.json)
            if [ -n "$id" ] || [ "$(jq length comments.json)" -lt 100 ]; then break; fi
          done
          if [ "$WANTED" = skip ]; then
            [ -n "$id" ] || exit 0
            echo "## Trialbook: this pull request no longer changes the harness or the scenarios" > summary.md
          elif [ ! -f summary.md ]; then
            echo "## Trialbook: the trials could not run. The log says why" > summary.md
          fi
          # The comment is the summary up to its first subheading, within GitHub's limit of 65,536 characters.
          links="Commit $COMMIT · [Details and log]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID)"
          jq --raw-input --slurp --arg links "$links${REPORT:+ · [Every trial, in one HTML file]($REPORT)}" \
            '{ body: ([env.MARK, split("\n### ")[0][:60000], $links] | join("\n\n")) }' summary.md > body.json
          if [ -n "$id" ]; then
            api "comments/$id" --request PATCH --json @body.json
          else
            api "$NUMBER/comments" --json @body.json
          fi

  site:
    needs: trials
    # The merge decides whether the run is whole, even if a shard by itself could not decide a gate.
    if: >-
      !cancelled() && needs.trials.result == 'success' &&
      github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      pages: read
    outputs:
      # Artifacts outlive an attempt, and deploy-pages refuses a name that two of them have.
      artifact: github-pages-${{ github.run_attempt }}
      withheld: ${{ steps.audience.outputs.withheld }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/download-artifact@v7
        with:
          name: result
          path: ${{ runner.temp }}/result
      - name: Add the run to the history
        env:
          GIT_AUTHOR_NAME: github-actions[bot]
          GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
        run: |
          mkdir -p "$CONTENT/runs"
          parent=$(git rev-parse --quiet --verify "origin/$HISTORY_BRANCH" || true)
          if [ -n "$parent" ]; then git archive "$parent" | tar -x -C "$CONTENT/runs"; fi
          cp -R "$RUNNER_TEMP/result/runs/." "$CONTENT/runs"
          npx --no -- trialbook prune --keep "$HISTORY_RUNS" --yes
          # The branch holds only the runs, so it is committed through an index of its own.
          export GIT_INDEX_FILE="$RUNNER_TEMP/history.index"
          export GIT_COMMITTER_NAME="$GIT_AUTHOR_NAME" GIT_COMMITTER_EMAIL="$GIT_AUTHOR_EMAIL"
          git --work-tree "$CONTENT/runs" add --all --force
          git branch "$HISTORY_BRANCH" "$(git commit-tree "$(git write-tree)" ${parent:+-p "$parent"} -m "Add the run of $GITHUB_SHA")"
          git bundle create "$RUNNER_TEMP/history.bundle" "$HISTORY_BRANCH" ${parent:+"^$parent"}
      - uses: actions/upload-artifact@v7
        with:
          name: history
          path: ${{ runner.temp }}/history.bundle
          overwrite: true
      - uses: actions/configure-pages@v6
        id: pages
      - name: Keep a private repository's code off a public site
        id: audience
        if: github.event.repository.private && env.PUBLISH_PRIVATE_CODE != 'true'
        env:
          TOKEN: ${{ github.token }}
        run: |
          public=$(curl --silent --show-error --fail-with-body --header "Authorization: Bearer $TOKEN" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pages" | jq .public)
          if [ "$public" != false ]; then
            echo "::warning::The site is not deployed, as it would show private code. Make it private, or set PUBLISH_PRIVATE_CODE."
            echo "withheld=true" >> "$GITHUB_OUTPUT"
          fi
      - name: Build a site that fits on GitHub Pages
        if: steps.audience.outputs.withheld != 'true'
        env:
          BASE_PATH: ${{ steps.pages.outputs.base_path }}
        run: |
          keep=$(npx --no -- trialbook runs --json | jq length)
          while true; do
            npx --no -- trialbook site --out "$RUNNER_TEMP/site" --base "$BASE_PATH/"
            size=$(du -sk "$RUNNER_TEMP/site" | cut -f 1)
            if [ "$size" -le "$MAX_SITE_KB" ]; then break; fi
            if [ "$keep" -le 1 ]; then
              echo "::error::Even with only the latest run, the site takes $size kB, and MAX_SITE_KB is $MAX_SITE_KB."
              exit 1
            fi
            keep=$((keep * 2 / 3))
            echo "::warning::The site takes $size kB, so it will show only the latest $keep runs. Lower HISTORY_RUNS."
            npx --no -- trialbook prune --keep "$keep" --yes
          done
      - uses: actions/upload-pages-artifact@v5
        if: steps.audience.outputs.withheld != 'true'
        with:
          name: github-pages-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site

  publish:
    needs: site
    if: ${{ !cancelled() && needs.site.result == 'success' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v7
        with:
          name: history
          path: ${{ runner.temp }}
      - name: Push the history
        run: |
          git fetch "$RUNNER_TEMP/history.bundle" "$HISTORY_BRANCH"
          git push origin "FETCH_HEAD:refs/heads/$HISTORY_BRANCH"
      - uses: actions/deploy-pages@v5
        id: deploy
        if: needs.site.outputs.withheld != 'true'
        with:
          artifact_name: ${{ needs.site.outputs.artifact }}
