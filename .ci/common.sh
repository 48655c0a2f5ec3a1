# What the scripts that build and try the installers share. It leaves them at the top of the repository.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source .ci/apt.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

tools=$scratch/tools/bin
python3 -m venv "$scratch/tools"
"$tools/pip" install -q uv
