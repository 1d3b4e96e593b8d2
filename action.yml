name: dshrig
description: Gate a DeepSeek Harness upgrade by running your plugins on real hosts
branding:
  icon: shield
  color: blue

inputs:
  plugins:
    description: Folders, globs, tarballs, npm specs or git repositories, one a line. Default is what dshrig.toml names, else this folder
    default: ""
  from:
    description: The DSH that works today. Default is what dshrig.toml names
    default: ""
  to:
    description: The DSH to move to. Default is what dshrig.toml names, else latest
    default: ""
  hosts:
    description: Hosts with commas between them, for a matrix in place of a gate
    default: ""
  build:
    description: true builds the source checkouts that need it
    default: "false"
  fix:
    description: true adds a patch, and a brief of what is left, to the reports of a red gate. For one plugin's folder
    default: "false"
  args:
    description: Further options for dshrig, quoted as in a POSIX shell. No shell runs them
    default: ""
  working-directory:
    description: Where dshrig runs
    default: "."
  artifact:
    description: The name to upload the reports under. Empty uploads nothing
    default: dshrig-${{ github.job }}-${{ strategy.job-index }}

outputs:
  exit-code:
    description: 0 nothing got worse, 1 something did, 2 bad input, 3 could not be judged
    value: ${{ steps.run.outputs.exit-code }}
  reports:
    description: The folder that holds report.json, report.xml and report.html
    value: ${{ steps.run.outputs.reports }}
  patch:
    description: With fix, the path of fix.patch, if anything could be mended
    value: ${{ steps.run.outputs.patch }}
  brief:
    description: With fix, the path of brief.md, if anything is left
    value: ${{ steps.run.outputs.brief }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false

    - id: install
      name: Install dshrig
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" "$GITHUB_ACTION_PATH/action/install.py"

    # Ubuntu's runners deny the namespaces of the strongest sandbox, and plugins would run under Landlock.
    - name: Allow the sandbox
      if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 || true

    - id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/dshrig-cache
        key: dshrig-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ strategy.job-index }}-
        restore-keys: |
          dshrig-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ strategy.job-index }}-
          dshrig-${{ runner.os }}-${{ runner.arch }}-

    - id: run
      name: Run dshrig
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        DSHRIG_CACHE: ${{ runner.temp }}/dshrig-cache
        INPUT_PLUGINS: ${{ inputs.plugins }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_TO: ${{ inputs.to }}
        INPUT_HOSTS: ${{ inputs.hosts }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_FIX: ${{ inputs.fix }}
        INPUT_ARGS: ${{ inputs.args }}
        CACHE_PREFIX: dshrig-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ strategy.job-index }}-
      working-directory: ${{ inputs.working-directory }}
      run: |
        "$PYTHON" "$GITHUB_ACTION_PATH/action/run.py"

    # A red gate keeps its hosts too, and is run again sooner than a green one.
    - if: >-
        !cancelled() && steps.run.outputs.cache-key
        && steps.run.outputs.cache-key != steps.restore.outputs.cache-matched-key
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/dshrig-cache
        key: ${{ steps.run.outputs.cache-key }}

    - if: ${{ !cancelled() && inputs.artifact && steps.run.outputs.reports }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.run.outputs.reports }}
        overwrite: true
