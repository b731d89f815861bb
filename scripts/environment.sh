#!/usr/bin/env bash
# Build the named Python environments. `dev` goes to .venv, the others to .envs/NAME.
set -euo pipefail
export PIP_DISABLE_PIP_VERSION_CHECK=1
cd "$(dirname "$0")/.."

PYTHON=${PYTHON:-$(command -v python3.11 || command -v python3)}
OFFICIAL=1.7.0.17
ACTIONLINT=1.7.12
OURS=(--editable ".[postgres,mysql,msk,notify]" --group test)
# Installing dbt 1.12 downloads a parser from outside the package index.
PIPELINES=(
    apache-airflow-providers-amazon apache-airflow-providers-postgres astronomer-cosmos "dbt-core<1.12" dbt-postgres
    duckdb pandas polars pyarrow
)
uv=.envs/uv/bin/uv

if [ ! -x $uv ]; then
    "$PYTHON" -m venv .envs/uv
    .envs/uv/bin/pip install --quiet uv
fi

install() {
    local folder=$1
    shift
    [ -x "$folder/bin/python" ] || $uv venv --quiet --python .envs/uv/bin/python "$folder"
    $uv pip install --quiet --compile-bytecode --python "$folder" "$@"
}

# pyenv puts a name on the PATH for each Python that it has, but runs only those that are selected.
find_python() {
    pyenv whence --path "$1" 2>/dev/null | tail -n 1 | grep . || echo "$1"
}

# Its makers publish no Python package. Without either of these tools, the test that needs it looks on the PATH.
install_actionlint() {
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$PWD/.envs/actionlint" --channel conda-forge "actionlint=$ACTIONLINT"
    elif command -v go >/dev/null; then
        GOBIN=$PWD/.envs/actionlint/bin go install "github.com/rhysd/actionlint/cmd/actionlint@v$ACTIONLINT"
    fi
}

for name in "$@"; do
    echo "Setting up the $name environment"
    case $name in
    dev) install .venv apache-airflow==3.3.2 "${OURS[@]}" --group lint --group docs ;;
    # Airflow 2.11.2 cannot save a connection with cryptography 51.
    airflow2) install .envs/airflow2 apache-airflow==2.11.2 cryptography==46.0.5 "${OURS[@]}" ;;
    # Its API libraries are those of its own time, and it shows our connection fields only with the FAB provider.
    airflow-oldest)
        install .envs/airflow-oldest apache-airflow==3.1.8 fastapi==0.117.1 cadwyn==5.4.6 svcs==25.1.0 \
            cryptography==46.0.5 apache-airflow-providers-fab "${OURS[@]}"
        ;;
    # The Celery provider imports a name that the newest Celery no longer has.
    celery)
        install .envs/celery apache-airflow==3.3.2 apache-airflow-providers-celery "apache-airflow-providers-amazon[s3fs]" \
            apache-airflow-providers-openlineage "celery<5.6" "moto[s3]" flask flask-cors "${OURS[@]}"
        ;;
    # What teams run inside their tasks. None of it is a dependency of ours.
    pipelines) install .envs/pipelines apache-airflow==3.3.2 "${PIPELINES[@]}" "${OURS[@]}" ;;
    # The two other pins are for Airflow 2.11.0 itself.
    lowest)
        "$PYTHON" scripts/lowest_versions.py |
            install .envs/lowest --requirements - cryptography==46.0.5 universal-pathlib==0.2.6 "${OURS[@]}"
        ;;
    python3.*)
        [ -x ".envs/$name/bin/python" ] || $uv venv --quiet --no-python-downloads --python "$(find_python "$name")" ".envs/$name"
        install ".envs/$name" apache-airflow==3.3.2 "${OURS[@]}"
        ;;
    official)
        install .envs/official "acryl-datahub[postgres,mysql,mariadb,sqlalchemy,dbt,datahub-kafka,datahub-rest]==$OFFICIAL" \
            "acryl-datahub-actions==$OFFICIAL" parse wcmatch
        ;;
    official-plugin)
        install .envs/official-plugin apache-airflow==3.3.2 apache-airflow-providers-postgres pandas \
            "acryl-datahub-airflow-plugin==$OFFICIAL"
        ;;
    actionlint) [ -x .envs/actionlint/bin/actionlint ] || install_actionlint ;;
    # The model is generated from the schemas in this wheel.
    official-wheel) .envs/uv/bin/pip download --quiet --no-deps --dest .envs/wheels "acryl-datahub==$OFFICIAL" ;;
    *)
        echo "Unknown environment: $name" >&2
        exit 2
        ;;
    esac
done
