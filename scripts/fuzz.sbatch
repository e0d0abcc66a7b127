#!/usr/bin/env bash
# One shard of a campaign, as a task of a Slurm array:
#
#   sbatch --wait --array=1-64 --cpus-per-task=4 scripts/fuzz.sbatch results --cases 10000000
#   gcnsim fuzz --merge results/shard-*.json
#
# The first argument is a folder that all nodes share, and the rest go to `gcnsim fuzz`. GCNSIM names the binary if it
# is not on PATH. To run some shards again, list them in --array and set SHARDS to the number in the whole campaign.
#
#SBATCH --job-name=gcnsim-fuzz
# Before the time limit, gcnsim is interrupted, and so reports the failures that it has. Such a shard merges into no
# pass; to end each shard in good time instead, pass --time.
#SBATCH --signal=B:INT@60
set -euo pipefail

folder=${1:?give the folder for reports and failures}
shift
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array}
mkdir -p "$folder"
exec "${GCNSIM:-gcnsim}" fuzz --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" --threads "${SLURM_CPUS_PER_TASK:-1}" \
    --out "$folder" --json "$@" >"$folder/shard-$shard.json"
