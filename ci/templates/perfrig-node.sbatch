#!/bin/bash
# Captures and verifies the node that it runs on. perfrig-fleet submits it once for each node.
# Add your site's account, partition or modules here.
#
#   sbatch --nodelist NODE perfrig-node.sbatch FOLDER [OPTION OF VERIFY...]
#
#SBATCH --job-name=perfrig
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --time=5
#SBATCH --no-requeue
set -euo pipefail
perfrig=${PERFRIG:-perfrig}
results=$1/$SLURMD_NODENAME

# The run file comes last, so a node that has one has done both.
"$perfrig" machine capture "$results.snapshot"
"$perfrig" machine verify --json "$results.json" "${@:2}"
